//! A network's dense layers, with PyTorch's meaning. Results are row-major and of the input's dtype.
//! Half floats are worked on as `float32` and rounded once.
//!
//! An op that takes memory beyond its result has a `_scratch` twin, which gives the bytes that it
//! is charged for meanwhile. Unless it asks for layouts, the figure holds for every view.

mod activation;
mod attention;
mod embedding;
mod linear;
mod lines;
mod normalize;
mod quantize;
mod softmax;
mod source;
#[cfg(test)]
mod tests;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Storage, Tensor};
pub use tensorscope_kernels::nn::{Activation, Softmax};

pub use activation::{activate, activate_in_place, prelu};
pub use attention::{Attention, UndefinedRows};
pub use embedding::embedding;
pub use linear::{
    Epilogue, PackedWeights, QuantizedInput, QuantizedWeights, integer_matmul,
    integer_matmul_scratch, linear, linear_scratch, linear_shape,
};
pub use normalize::{Norm, group_norm, instance_norm, norm_scratch};
pub use quantize::{Granularity, Quantization, quantize_dynamically};
pub use softmax::{softmax, softmax_scratch};

/// Evaluates an expression with a type alias bound to the type in which a float dtype is worked on.
macro_rules! with_real {
    ($dtype:expr, $alias:ident => $body:expr) => {
        if $dtype == tensorscope_base::DType::Float64 {
            type $alias = f64;
            $body
        } else {
            type $alias = f32;
            $body
        }
    };
}
use with_real;

/// The elements that repay a task of their own, at a few cycles each.
const TASK_ELEMENTS: usize = 1 << 15;

fn check_float(name: &str, tensor: &Tensor) -> Result<()> {
    ensure!(tensor.dtype().is_float(), "the {name}, {tensor}, must be floats; convert with astype");
    Ok(())
}

fn check_dtype(name: &str, tensor: &Tensor, dtype: DType) -> Result<()> {
    ensure!(tensor.dtype() == dtype, "the {name}, {tensor}, must be {dtype}; convert with astype");
    Ok(())
}

/// What working memory of this many elements is charged.
fn scratch_charge(dtype: DType, len: usize) -> u64 {
    footprint(len.saturating_mul(dtype.size())) as u64
}

/// What a tensor of this many elements is charged.
fn tensor_charge(dtype: DType, len: usize) -> u64 {
    scratch_charge(dtype, len).saturating_add(Storage::OVERHEAD)
}

/// The number of elements in a shape. It saturates, at a size that no limit admits.
fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &len| size.saturating_mul(len))
}
