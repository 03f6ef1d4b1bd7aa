//! Products with a weight in a code that the engine has no kernels for. The weight stays as it is
//! stored, and each run decodes a band of it at a time.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::nn::{self, LinearEpilogue, Weight};
use tensorscope_ops::{Operand, movement};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::program::tensor_bytes;

/// The weights of a band, which stay in the cache until they are multiplied.
const BAND_LEN: usize = 1 << 18;
/// The weights that one task decodes.
const TASK_LEN: usize = 1 << 15;

/// How the inputs after the first, which are contiguous, stand for a weight.
pub trait WeightEncoding: Send + Sync + 'static {
    /// `[outputs, inputs]`.
    fn sides(&self) -> [usize; 2];

    /// Checks their dtypes and sizes.
    fn check(&self, inputs: &dyn Inputs) -> Result<()>;

    /// What fills a slice with the weights of an output, from some input on.
    fn decoder<'a>(
        &'a self,
        call: &'a NodeCall,
    ) -> Result<impl Fn([usize; 2], &mut [f32]) -> Result<()> + Sync + 'a>;
}

/// Checks that an input has a dtype and so many elements, in any shape.
pub fn check_input(inputs: &dyn Inputs, index: usize, dtype: DType, len: usize) -> Result<()> {
    let given = inputs.operand(index)?;
    let suits = given.dtype() == dtype && given.layout().size() == len;
    ensure!(suits, "input {index} must have {len} elements of {dtype}, but is {given}");
    Ok(())
}

/// The product of `float32` and such a weight.
pub struct Banded<C>(pub C);

impl<C: WeightEncoding> Banded<C> {
    fn shape(&self, inputs: &dyn Inputs) -> Result<Dims> {
        shape::byte_size(DType::Float32, &self.0.sides())?;
        self.0.check(inputs)?;
        nn::linear_shape(inputs.shape(0)?, &self.0.sides())
    }

    /// The outputs of each band but the last. Many make whole panels.
    fn band_width(&self) -> usize {
        let [outputs, inputs] = self.0.sides();
        let most = BAND_LEN / inputs.max(1);
        (most - if most > 64 { most % 64 } else { 0 }).min(outputs).max(1)
    }
}

fn product<'a>(x: Operand<'a>, band: Operand<'a>) -> nn::Linear<'a> {
    nn::Linear { x, weight: Weight::Plain(band), epilogue: LinearEpilogue::default() }
}

impl<C: WeightEncoding> Operator for Banded<C> {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let result = ctx.uninit(DType::Float32, &self.shape(call)?)?;
        if result.size() > 0 {
            self.fill(ctx, call, &result)?;
        }
        call.output(result)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (shape, [outputs, depth]) = (self.shape(plan)?, self.0.sides());
        let (width, mut most) = (self.band_width(), 0);
        for width in [width, outputs % width].into_iter().filter(|_| !shape.contains(&0)) {
            let band = Layout::row_major(&[width, depth]);
            let product = product(plan.operand(0)?, Operand::described(DType::Float32, &band));
            let sizes = [4 * band.size(), shape::byte_size(DType::Float32, &product.shape()?)?];
            let charges = sizes.map(tensor_bytes).into_iter();
            most = charges.fold(product.scratch(ctx)?, u64::saturating_add).max(most);
        }
        plan.charge(most);
        plan.terms(depth);
        plan.output(DType::Float32, &shape)
    }

    fn takes_view(&self, index: usize) -> bool {
        index == 0
    }
}

impl<C: WeightEncoding> Banded<C> {
    fn fill(&self, ctx: &Context, call: &NodeCall, result: &Tensor) -> Result<()> {
        let (decode, [outputs, depth]) = (self.0.decoder(call)?, self.0.sides());
        for first in (0..outputs).step_by(self.band_width()) {
            let width = self.band_width().min(outputs - first);
            let mut band = ctx.uninit(DType::Float32, &[width, depth])?;
            ctx.try_for_each_chunk(band.fresh::<f32>(), TASK_LEN, |mut at, mut rest| {
                while !rest.is_empty() {
                    let len = rest.len().min(depth - at % depth);
                    let run = rest.split_off_mut(..len).expect("the run fits");
                    decode([first + at / depth, at % depth], run)?;
                    at += len;
                }
                Ok(())
            })?;
            let sums = product(call.operand(0)?, (&band).into()).run(ctx)?;
            movement::assign(ctx, &result.narrow(result.rank() - 1, first, width)?, &sums)?;
        }
        Ok(())
    }
}
