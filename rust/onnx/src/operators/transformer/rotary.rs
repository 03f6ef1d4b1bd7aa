//! Rotary position embedding, in the standard's form and in ONNX Runtime's.

use std::iter::zip;
use std::ops::{Add, Mul, Sub};

use tensorscope_base::{DType, Element, Result, bail, ensure, error};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::movement;

use super::{join_heads, lengths, optional_count, split_heads, widened};
use crate::elements::elements;
use crate::framework::{
    Composite, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, Term, composed,
};
use crate::operators::dense::shared_dtype;

/// The elements that repay a task of their own.
const TASK_ELEMENTS: usize = 1 << 15;

/// Turns pairs of elements at the start of each head. Input 0 is `[batch, tokens, heads, size]`,
/// and inputs 1 and 2 are cosines and sines of `[batch or 1, tokens, pairs]`.
#[derive(Clone, Copy)]
pub(super) struct Rotate {
    /// Whether a pair is two neighbours, and not one element from each half.
    pub is_interleaved: bool,
}

impl Rotate {
    /// Rotates `[batch, heads, tokens, size]`, by the rows of two tables at `positions` if given.
    pub fn heads<'s, 'a>(
        self,
        steps: &'s Steps<'a>,
        x: Term<'s, 'a>,
        [cosines, sines]: [Term<'s, 'a>; 2],
        positions: Option<Term<'s, 'a>>,
    ) -> Result<Term<'s, 'a>> {
        let rows = |table: Term<'s, 'a>| match positions.clone() {
            Some(positions) => widened(table.gather(0, positions)?),
            None => widened(table),
        };
        let (dtype, x) = (x.dtype(), widened(x.permute(&[0, 2, 1, 3])?)?);
        steps.apply(&self, [x, rows(cosines)?, rows(sines)?])?.cast(dtype)?.permute(&[0, 2, 1, 3])
    }

    fn check(inputs: &dyn Inputs) -> Result<()> {
        shared_dtype(inputs)?;
        let (x, cosines, sines) = (inputs.shape(0)?, inputs.shape(1)?, inputs.shape(2)?);
        let suits = matches!((x, cosines), (&[batch, tokens, _, size], &[rows, angles, pairs])
            if [1, batch].contains(&rows) && angles == tokens && pairs <= size / 2);
        ensure!(
            suits && cosines == sines,
            "cosines {cosines:?} and sines {sines:?} do not suit {x:?}"
        );
        Ok(())
    }

    fn turn<T>(self, ctx: &Context, x: &mut Tensor, tables: [&Tensor; 2]) -> Result<()>
    where
        T: Element + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    {
        let (heads, size, pairs) = (x.shape()[2], x.shape()[3], tables[0].shape()[2]);
        let [cosines, sines] = tables.map(elements::<T>);
        let chunk = size * TASK_ELEMENTS.div_ceil(size);
        ctx.try_for_each_chunk(x.fresh::<T>(), chunk, |start, chunk| {
            let progress = ctx.progress();
            for (row, head) in zip(start / size.., chunk.chunks_mut(size)) {
                let first = row / heads * pairs % cosines.len();
                for step in progress.steps(pairs) {
                    let step = step?;
                    let angles =
                        zip(&cosines[first..][step.clone()], &sines[first..][step.clone()]);
                    if self.is_interleaved {
                        let neighbours = &mut head.as_chunks_mut().0[step];
                        zip(neighbours, angles).for_each(|([a, b], angle)| turn(a, b, angle));
                    } else {
                        let (low, high) = head.split_at_mut(pairs);
                        let halves = zip(&mut low[step.clone()], &mut high[step]);
                        zip(halves, angles).for_each(|((a, b), angle)| turn(a, b, angle));
                    }
                }
            }
            Ok(())
        })
    }
}

fn turn<T>(a: &mut T, b: &mut T, (&cosine, &sine): (&T, &T))
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    (*a, *b) = (*a * cosine - *b * sine, *a * sine + *b * cosine);
}

impl Operator for Rotate {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        Self::check(call)?;
        let mut x = call.reuse(0).map_or_else(|| movement::copy(ctx, call.input(0)?), Ok)?;
        let tables = [call.input(1)?, call.input(2)?];
        match x.dtype() {
            _ if x.size() == 0 || tables[0].size() == 0 => {}
            DType::Float64 => self.turn::<f64>(ctx, &mut x, tables)?,
            _ => self.turn::<f32>(ctx, &mut x, tables)?,
        }
        call.output(x)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        Self::check(plan)?;
        plan.reuse(0)
    }
}

/// So many consecutive integers from each of those in input 0, as `int64[starts, count]`.
pub(super) struct Consecutive(pub usize);

impl Operator for Consecutive {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let starts = movement::contiguous(ctx, call.input(0)?, DType::Int64)?;
        let mut result = ctx.uninit(DType::Int64, &[starts.size(), self.0])?;
        let starts = elements::<i64>(&starts);
        ctx.for_each_chunk(result.fresh::<i64>(), TASK_ELEMENTS, |first, chunk| {
            for (at, element) in zip(first.., chunk) {
                *element = starts[at / self.0].saturating_add((at % self.0) as i64);
            }
        })?;
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let count = plan.layout(0)?.size();
        if plan.dtype(0)? != DType::Int64 {
            plan.temporary(DType::Int64, &[count])?;
        }
        plan.output(DType::Int64, &[count, self.0])
    }
}

/// Its inputs are in the standard's order: `x`, the cosines, the sines and the positions.
struct RotaryEmbedding {
    rotate: Rotate,
    heads: Option<usize>,
    /// How many elements of a head are turned, if not all.
    turned: Option<usize>,
}

pub(super) fn standard(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    composed(RotaryEmbedding {
        rotate: Rotate { is_interleaved: spec.flag("interleaved", false)? },
        heads: optional_count(spec, "num_heads")?,
        turned: optional_count(spec, "rotary_embedding_dim")?,
    })
}

pub(super) fn fused(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    spec.rearrange_inputs(&[Some(0), Some(2), Some(3), Some(1)])?;
    standard(spec)
}

impl Composite for RotaryEmbedding {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, tables) = (steps.take(0)?, [steps.input(1)?, steps.input(2)?]);
        let (shape, pairs) = (x.shape(), tables[0].shape().last().copied().unwrap_or(0));
        let x = match shape[..] {
            [_, _, width] => {
                let whole = width.checked_div(2 * pairs).filter(|_| self.turned.is_none());
                let heads = self.heads.or(whole);
                split_heads(x, "input", heads.ok_or_else(|| error!("it needs num_heads"))?)?
            }
            [_, _, _, _] => x,
            _ => bail!("its input must have 3 or 4 axes, not {shape:?}"),
        };
        let [_, _, tokens, size] = lengths(&x, "input")?;
        let turned = self.turned.unwrap_or(size);
        ensure!(
            pairs == turned / 2,
            "it turns {turned} elements, but has {pairs} cosines for them"
        );
        // ONNX Runtime's form may give just the first position.
        let positions = match steps.optional(3)? {
            Some(first) if first.shape().len() < 2 => {
                Some(first.reshape(&[1])?.then(&Consecutive(tokens))?)
            }
            positions => positions,
        };
        let y = self.rotate.heads(steps, x, tables, positions)?;
        steps.output(0, if shape.len() == 3 { join_heads(y)? } else { y })
    }
}
