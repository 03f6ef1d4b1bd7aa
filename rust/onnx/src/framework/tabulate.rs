//! A step of a composite that makes a tensor from a function of position.

use tensorscope_base::{DType, Element, Result, with_element};
use tensorscope_core::{Context, Dims, Tensor};

use super::{NodeCall, NodePlan, Operator, Steps, Term};
use crate::operators::elementwise::CHUNK;

impl<'a> Steps<'a> {
    /// A new tensor, each of whose elements follows from its row-major position.
    pub fn tabulate(
        &self,
        dtype: DType,
        shape: &[usize],
        entry: impl Fn(usize) -> f64 + Send + Sync + 'static,
    ) -> Result<Term<'_, 'a>> {
        self.apply(&Tabulated { dtype, shape: shape.into(), entry }, None::<Term>)
    }
}

struct Tabulated<F> {
    dtype: DType,
    shape: Dims,
    entry: F,
}

impl<F: Fn(usize) -> f64 + Send + Sync + 'static> Operator for Tabulated<F> {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let mut table = ctx.uninit(self.dtype, &self.shape)?;
        fill(ctx, &mut table, &self.entry)?;
        call.output(table)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(self.dtype, &self.shape)
    }
}

/// Apart, so that it is compiled once for each dtype and not for each function too.
fn fill(ctx: &Context, table: &mut Tensor, entry: &(dyn Fn(usize) -> f64 + Sync)) -> Result<()> {
    with_element!(table.dtype(), T => ctx.for_each_chunk(table.fresh::<T>(), CHUNK, |start, chunk| {
        chunk.iter_mut().zip(start..).for_each(|(element, at)| *element = entry(at).cast());
    }))
}
