//! Checks that must hold for every op, and a sample call of each op to run them on.

mod complex;
mod creation;
mod data;
mod decomposition;
mod elementwise;
mod fft;
mod files;
mod indexing;
mod linalg;
mod manipulation;
mod models;
mod nn;
mod ordering;
mod packed;
mod random;
mod reduction;
#[cfg(debug_assertions)]
mod refusals;
mod signal;
mod small_stack;
mod spatial;
mod statistics;
mod text;
mod uncharged_heap;

use std::io::Read;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, Result, with_element};
use tensorscope_core::testing::scattered;
use tensorscope_core::{Context, Tensor};

use crate::bridge::{BridgedFunction, DirectBuffer, PrimitiveArray, Role, Wire};
use crate::calls::FAMILIES;
use crate::calls::streams::{StreamReading, StreamResult};

/// The name of a bridged function, and a call of it that succeeds. A function may have several.
pub type Sample = (&'static str, fn(&Context, &SampleInputs) -> Result<()>);

const SAMPLES: &[&[Sample]] = &[
    complex::SAMPLES,
    creation::SAMPLES,
    data::SAMPLES,
    decomposition::SAMPLES,
    elementwise::SAMPLES,
    fft::SAMPLES,
    files::SAMPLES,
    indexing::SAMPLES,
    linalg::SAMPLES,
    manipulation::SAMPLES,
    nn::SAMPLES,
    models::SAMPLES,
    ordering::SAMPLES,
    packed::SAMPLES,
    random::SAMPLES,
    reduction::SAMPLES,
    signal::SAMPLES,
    spatial::SAMPLES,
    statistics::SAMPLES,
    text::SAMPLES,
];

/// The source of a sample's operands. Samples run at several sizes, of which `rows` or `columns`
/// may be 100,000, though never both.
pub struct SampleInputs<'a> {
    /// Pays for the operands, apart from the op's own account.
    ctx: Context<'a>,
    contiguous: bool,
    pub rows: usize,
    pub columns: usize,
}

impl SampleInputs<'_> {
    /// A writable tensor of whole numbers in `0..bound`.
    pub fn below(&self, bound: usize, dtype: DType, shape: &[usize]) -> Tensor {
        let (mut random, mut tensor) = (Seeded(1), self.ctx.uninit(dtype, shape).unwrap());
        with_element!(dtype, T => tensor.fresh::<T>().fill_with(|| (random.below(bound) as u64).cast()));
        if self.contiguous { tensor } else { scattered(&self.ctx, &tensor, &mut random) }
    }

    /// A writable tensor of small whole numbers.
    pub fn tensor(&self, dtype: DType, shape: &[usize]) -> Tensor {
        self.below(if dtype == DType::Bool { 2 } else { 100 }, dtype, shape)
    }

    /// `rows` and `columns`, as Java passes a shape.
    pub fn lengths(&self) -> [i64; 2] {
        [self.rows as i64, self.columns as i64]
    }

    /// A tensor of `rows` by `columns`.
    pub fn matrix(&self, dtype: DType) -> Tensor {
        self.tensor(dtype, &[self.rows, self.columns])
    }

    /// A tensor of `rows * columns` elements.
    pub fn vector(&self, dtype: DType) -> Tensor {
        self.tensor(dtype, &[self.rows * self.columns])
    }
}

/// A reading that has been fed all that it asked of `stream`.
fn fed<'a>(
    ctx: &Context<'a>,
    result: StreamResult,
    mut stream: impl Read,
) -> Result<StreamReading<'a>> {
    let reading = StreamReading::new(ctx.account().clone(), ctx.pool(), ctx.isa(), result, "it")?;
    while reading.feed(Some(|into: &mut [u8]| Ok(stream.read(into).unwrap())))? > 0 {}
    Ok(reading)
}

/// Whether a function can allocate, and can be called with no JVM.
fn needs_sample(function: &BridgedFunction) -> bool {
    let need_a_jvm = [PrimitiveArray::JAVA.descriptor, DirectBuffer::JAVA.descriptor];
    let mut types = function.parameters.iter().map(|(_, java)| java);
    types.clone().any(|java| matches!(java.role, Role::Context))
        && types.all(|java| !need_a_jvm.contains(&java.descriptor))
}

#[test]
fn every_op_has_a_sample() {
    let functions = FAMILIES.iter().flat_map(|family| family.functions);
    let sampled = |name| SAMPLES.iter().copied().flatten().any(|sample| sample.0 == name);
    let missing: Vec<_> =
        functions.filter(|it| needs_sample(it) && !sampled(it.name)).map(|it| it.name).collect();
    assert!(missing.is_empty(), "add samples of {missing:?}");
}
