//! What an op will be charged, for its forecast. Sizes saturate, at one that no limit admits.

use tensorscope_base::DType;
use tensorscope_core::Storage;
use tensorscope_core::memory::footprint;

/// What it costs to put an operand in the kernels' form.
#[derive(Clone, Copy, Default)]
pub struct PackingCharge {
    /// The most that is charged meanwhile.
    pub peak: u64,
    /// What of that stays with the result.
    pub kept: u64,
}

/// What working memory of this many elements is charged.
pub fn scratch_charge(dtype: DType, len: usize) -> u64 {
    footprint(len.saturating_mul(dtype.size())) as u64
}

/// What a tensor of this many elements is charged.
pub fn tensor_charge(dtype: DType, len: usize) -> u64 {
    scratch_charge(dtype, len).saturating_add(Storage::OVERHEAD)
}

/// The number of elements in a shape.
pub fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &len| size.saturating_mul(len))
}
