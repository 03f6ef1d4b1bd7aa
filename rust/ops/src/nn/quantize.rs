//! Linear quantisation, as ONNX defines it.

use std::iter::zip;
use std::sync::Mutex;

use tensorscope_base::{DType, Isa, Result, Scalar, bail, ensure};
use tensorscope_core::memory::lock;
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_kernels::movement::{read_run, write_run};
use tensorscope_kernels::nn::{Quantizer, range_with_zero};

use super::{TASK_ELEMENTS, check_dtype, count};
use crate::run_reader::{BLOCK, RunReader};
use crate::transfer::{self, only};

/// The elements of a task that takes about a cycle for each.
const QUICK_TASK: usize = 2 * TASK_ELEMENTS;

/// Which elements share a scale, unless there is only one.
#[derive(Clone, Copy, Debug)]
pub enum Granularity {
    /// Those with the same index on this axis.
    Axis(i64),
    /// This many neighbours along an axis.
    Blocks {
        /// The axis.
        axis: i64,
        /// The neighbours.
        size: usize,
    },
}

/// The relation `real = (integer - zero_point) * scale`.
#[derive(Clone, Copy)]
pub struct Quantization<'a> {
    /// The distance between neighbouring values.
    pub scale: &'a Tensor,
    /// The integer that stands for zero, for each scale.
    pub zero_point: Option<&'a Tensor>,
    /// Which elements share a scale.
    pub granularity: Granularity,
}

impl Quantization<'_> {
    /// Divides in the dtype `precision`, rounds to even and saturates to the integers of `dtype`.
    pub fn quantize(
        &self,
        ctx: &Context,
        x: &Tensor,
        dtype: DType,
        precision: DType,
    ) -> Result<Tensor> {
        let Some((least, greatest)) = dtype.integer_range() else {
            bail!("cannot quantise to {dtype}")
        };
        let (isa, sharing) = (ctx.isa(), self.sharing(x, dtype)?);
        if let Some(quantizer) = self.for_bytes(dtype, precision)? {
            let mut result = ctx.uninit(dtype, x.shape())?;
            fill_bytes(ctx, x, quantizer, &mut result)?;
            return Ok(result);
        }
        self.map(ctx, x, dtype, sharing, &|values, scales, zero_points| {
            round_to(isa, precision, values);
            round_to(isa, precision, scales);
            zip(&mut *values, &*scales).for_each(|(value, scale)| *value /= scale);
            round_to(isa, precision, values);
            for (value, zero_point) in zip(values, zero_points) {
                *value =
                    (value.round_ties_even() + zero_point).max(least as f64).min(greatest as f64);
            }
        })
    }

    /// Multiplies in `dtype`, which is the result's.
    pub fn dequantize(&self, ctx: &Context, x: &Tensor, dtype: DType) -> Result<Tensor> {
        ensure!(x.dtype().is_integer() && dtype.is_float(), "cannot dequantise {x} to {dtype}");
        let (isa, sharing) = (ctx.isa(), self.sharing(x, x.dtype())?);
        let Some(quantizer) = self.for_bytes(x.dtype(), dtype)? else {
            return self.map(ctx, x, dtype, sharing, &|values, scales, zero_points| {
                zip(&mut *values, zero_points).for_each(|(value, zero_point)| *value -= zero_point);
                round_to(isa, dtype.widened(), values);
                zip(values, &*scales).for_each(|(value, scale)| *value *= scale);
            });
        };
        let (bytes, mut result) =
            (x.clone().reinterpret(DType::UInt8), ctx.uninit(dtype, x.shape())?);
        let source = RunReader::new(isa, &bytes);
        ctx.for_each_chunk(result.fresh(), QUICK_TASK, |start, chunk| {
            source.for_each(start..start + chunk.len(), |place, bytes| {
                quantizer.dequantize(isa, bytes, &mut chunk[place]);
            });
        })?;
        Ok(result)
    }

    /// The kernel for the usual case, if this is it.
    fn for_bytes(&self, integers: DType, reals: DType) -> Result<Option<Quantizer>> {
        if self.scale.size() != 1 || integers.size() != 1 || reals != DType::Float32 {
            return Ok(None);
        }
        let zero_point = self.zero_point.map(only).transpose()?.unwrap_or(0);
        Ok(Some(Quantizer {
            scale: only(self.scale)?,
            zero_point,
            signed: integers == DType::Int8,
        }))
    }

    fn sharing(&self, x: &Tensor, integers: DType) -> Result<Sharing> {
        let scale = self.scale;
        if let Some(zero_point) = self.zero_point {
            check_dtype("zero point", zero_point, integers)?;
            let pairs =
                zero_point.shape() == scale.shape() || (zero_point.size(), scale.size()) == (1, 1);
            ensure!(
                pairs,
                "the zero point, {zero_point}, must have the shape of the scale, {scale}"
            );
        }
        if scale.size() == 1 {
            return Ok(Sharing { len: 1, inner: usize::MAX, block: None });
        }
        let (axis, block) = match self.granularity {
            Granularity::Axis(axis) => (axis, None),
            Granularity::Blocks { axis, size } => (axis, Some(size)),
        };
        let axis = shape::axis(axis, x.rank())?;
        let (len, mut expected) = (x.shape()[axis], x.layout().shape.clone());
        match block {
            None => expected = [len].as_slice().into(),
            Some(0) => bail!("a block must have an element"),
            Some(size) => expected[axis] = len.div_ceil(size),
        }
        ensure!(
            scale.shape() == &expected[..],
            "the scale, {scale}, must have the shape {expected:?} to suit {x}"
        );
        Ok(Sharing { len, inner: count(&x.shape()[axis + 1..]), block })
    }

    /// Applies `kernel(values, scales, zero_points)` to blocks of `float64`, which holds every
    /// operand exactly and whose one rounding more changes no result.
    fn map(
        &self,
        ctx: &Context,
        x: &Tensor,
        dtype: DType,
        sharing: Sharing,
        kernel: &BlockKernel,
    ) -> Result<Tensor> {
        let (isa, size, mut result) = (ctx.isa(), dtype.size(), ctx.uninit(dtype, x.shape())?);
        ctx.for_each_chunk(result.fresh_bytes(), TASK_ELEMENTS * size, |start, chunk| {
            let mut stages = [[0.0; BLOCK]; 3];
            for (block, at) in chunk.chunks_mut(BLOCK * size).zip((start / size..).step_by(BLOCK)) {
                let [values, scales, zero_points] =
                    stages.each_mut().map(|it| &mut it[..block.len() / size]);
                transfer::read(isa, x, at, values);
                sharing.spread(isa, self.scale, at, scales);
                self.zero_point.inspect(|it| sharing.spread(isa, it, at, zero_points));
                kernel(values, scales, zero_points);
                // SAFETY: the block holds this many elements of `dtype`.
                unsafe { write_run(isa, values, dtype, block.as_mut_ptr(), 1) };
            }
        })?;
        Ok(result)
    }
}

type BlockKernel<'a> = dyn Fn(&mut [f64], &mut [f64], &[f64]) + Sync + 'a;

/// Which scale belongs to each element of a tensor that is seen as `[outer, len, inner]`.
#[derive(Clone, Copy)]
struct Sharing {
    len: usize,
    inner: usize,
    block: Option<usize>,
}

impl Sharing {
    /// Fills `stage` with the `parameters` of the elements from number `at` on.
    fn spread(self, isa: Isa, parameters: &Tensor, mut at: usize, mut stage: &mut [f64]) {
        let Self { len, inner, block } = self;
        while !stage.is_empty() {
            let (outer, index, within) = (at / inner / len, at / inner % len, at % inner);
            let (first, run, varies) = match block {
                None if inner == 1 => (index, len - index, true),
                None => (index, inner - within, false),
                Some(size) => {
                    let first = (outer * len.div_ceil(size) + index / size) * inner + within;
                    let run = if inner == 1 {
                        (size - index % size).min(len - index)
                    } else {
                        inner - within
                    };
                    (first, run, inner > 1)
                }
            };
            let run = stage.split_off_mut(..run.min(stage.len())).expect("the run fits");
            if varies {
                transfer::read(isa, parameters, first, run);
            } else {
                transfer::read(isa, parameters, first, &mut run[..1]);
                run.fill(run[0]);
            }
            at += run.len();
        }
    }
}

/// Rounds at most a block of values to a float dtype.
fn round_to(isa: Isa, dtype: DType, values: &mut [f64]) {
    if dtype.is_float() && dtype != DType::Float64 {
        let mut narrow = [0u32; BLOCK];
        let narrow = narrow[..values.len()].as_mut_ptr().cast();
        // SAFETY: the stage holds as many elements of any narrower dtype.
        unsafe {
            write_run(isa, values, dtype, narrow, 1);
            read_run(isa, dtype, narrow, 1, values);
        }
    }
}

fn fill_bytes(ctx: &Context, x: &Tensor, quantizer: Quantizer, result: &mut Tensor) -> Result<()> {
    let source = RunReader::new(ctx.isa(), x);
    ctx.for_each_chunk(result.fresh_bytes(), QUICK_TASK, |start, chunk| {
        source.for_each(start..start + chunk.len(), |place, values| {
            quantizer.quantize(ctx.isa(), values, &mut chunk[place]);
        });
    })
}

/// Quantises to `uint8` over the range of the values and zero. Gives the bytes, the scale and the
/// zero point.
pub fn quantize_dynamically(ctx: &Context, x: &Tensor) -> Result<[Tensor; 3]> {
    check_dtype("input", x, DType::Float32)?;
    // Memory comes first: a broadcast view may be too large even to read.
    let mut bytes = ctx.uninit(DType::UInt8, x.shape())?;
    let (source, range) = (RunReader::new(ctx.isa(), x), Mutex::new([0f32; 2]));
    ctx.run(x.size().div_ceil(QUICK_TASK), |task| {
        source.for_each(task * QUICK_TASK..x.size().min((task + 1) * QUICK_TASK), |_, values| {
            let ([least, greatest], mut range) = (range_with_zero(ctx.isa(), values), lock(&range));
            *range = [range[0].min(least), range[1].max(greatest)];
        });
        Ok(())
    })?;
    let [least, greatest] = *lock(&range);
    let scale = if least == greatest { 1.0 } else { (greatest - least) / 255.0 };
    let zero_point = (-least / scale).round_ties_even() as u8;
    fill_bytes(
        ctx,
        x,
        Quantizer { scale, zero_point: zero_point.into(), signed: false },
        &mut bytes,
    )?;
    let scale = ctx.scalar(Scalar::Float(scale.into()), DType::Float32)?;
    Ok([bytes, scale, ctx.tensor(&[zero_point], &[])?])
}
