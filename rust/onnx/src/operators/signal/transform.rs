//! The discrete Fourier transform, of numbers whose parts lie along an axis of their own.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims, Layout, shape};
use tensorscope_ops::fft::{self, TransformKind};
use tensorscope_ops::movement::copy;

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};

/// The transform along the last axis but one. The last holds real numbers, or real and imaginary
/// parts. Inputs that are missing from the end of a signal count as zeros.
pub struct SignalTransform {
    /// The length of the whole signal.
    pub len: usize,
    pub is_inverse: bool,
    /// Whether the spectrum, which is the input of an inverse, has only its first half.
    pub is_one_sided: bool,
}

/// How a transform is done for one shape of input.
struct TransformMethod {
    direction: TransformKind,
    is_complex: bool,
    /// The input as a matrix of signals.
    signals: [usize; 2],
    /// The numbers of each result that are kept, unless all are.
    kept: Option<usize>,
    /// That of the result.
    shape: Dims,
}

impl SignalTransform {
    fn gives_reals(&self) -> bool {
        self.is_inverse && self.is_one_sided
    }

    /// The most numbers in a row of the input.
    pub fn most_inputs(&self) -> usize {
        if self.gives_reals() { self.len / 2 + 1 } else { self.len }
    }

    fn method(&self, dtype: DType, input: &[usize]) -> Result<TransformMethod> {
        ensure!(self.len > 0, "it cannot transform a signal of length 0");
        let [ref batch @ .., count, parts @ (1 | 2)] = *input else {
            bail!("the last axis must have length 1 for real numbers, or 2 for complex ones")
        };
        let half = self.len / 2 + 1;
        let (direction, row, kept) = match (self.is_inverse, self.is_one_sided) {
            (true, true) => (TransformKind::RealInverse, [self.len, 1], None),
            (true, false) => (TransformKind::Inverse, [self.len, 2], None),
            (false, true) if parts == 1 => (TransformKind::RealForward, [half, 2], None),
            (false, true) => (TransformKind::Forward, [half, 2], Some(half)),
            (false, false) => (TransformKind::Forward, [self.len, 2], None),
        };
        let shape: Dims = batch.iter().copied().chain(row).collect();
        shape::byte_size(dtype, &shape)?;
        Ok(TransformMethod {
            direction,
            is_complex: parts == 2,
            signals: [batch.iter().product(), count],
            kept,
            shape,
        })
    }
}

impl Operator for SignalTransform {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let TransformMethod { direction, is_complex, signals, kept, shape } =
            self.method(x.dtype(), x.shape())?;
        // Only a copy is sure to be aligned as complex numbers must be.
        let signals = match is_complex {
            true => copy(ctx, x)?.retyped(x.dtype().to_complex(), &signals)?,
            false => x.with_layout(Layout { offset: x.offset(), ..Layout::row_major(&signals) })?,
        };
        let scale = if self.is_inverse { (self.len as f64).recip() } else { 1.0 };
        let mut result = fft::along(ctx, &signals, 1, direction, self.len, scale)?;
        if let Some(kept) = kept {
            result = copy(ctx, &result.narrow(1, 0, kept)?)?;
        }
        call.output(result.retyped(x.dtype(), &shape)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let dtype = plan.dtype(0)?;
        let TransformMethod { direction, is_complex, signals, kept, shape } =
            self.method(dtype, plan.shape(0)?)?;
        if is_complex {
            plan.temporary(dtype.to_complex(), &signals)?;
        }
        if kept.is_some() {
            plan.temporary(dtype.to_complex(), &[signals[0], self.len])?;
        }
        let transform =
            fft::FourierSpec { direction, len: self.len, is_double: dtype == DType::Float64 };
        plan.charge(fft::overhead(ctx, transform, signals[0])?);
        plan.terms(8 * self.len.ilog2() as usize + 1);
        plan.output(dtype, &shape)
    }
}
