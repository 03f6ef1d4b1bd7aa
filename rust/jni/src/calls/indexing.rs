//! Selecting and assigning by index.

use tensorscope_base::{Result, Scalar, ensure, error};
use tensorscope_core::{Context, List, MAX_RANK, Tensor};
use tensorscope_ops::indexing::{self, IndexTerm, ScatterMode};

use crate::bridge::OpName;

bridge! {
    class IndexingCalls;

    fn slice(_ctx: &Context, x: &Tensor, terms: &[i64]) -> Tensor {
        indexing::slice(x, &decode(terms, &[])?)
    }

    fn select(ctx: &Context, x: &Tensor, terms: &[i64], tensors: &[Tensor]) -> Tensor {
        indexing::select(ctx, x, &decode(terms, tensors)?)
    }

    fn scatter(
        ctx: &Context, _op: OpName, x: &Tensor, values: &Tensor, terms: &[i64], tensors: &[Tensor], add: bool,
    ) -> () {
        indexing::scatter(ctx, x, &decode(terms, tensors)?, values, combine(add))
    }

    fn scatter_scalar(
        ctx: &Context, _op: OpName, x: &Tensor, value: Scalar, terms: &[i64], tensors: &[Tensor], add: bool,
    ) -> () {
        indexing::scatter_scalar(ctx, x, &decode(terms, tensors)?, value, combine(add))
    }

    fn take(ctx: &Context, x: &Tensor, indices: &Tensor, axis: i32, flatten: bool) -> Tensor {
        let (x, axis) = indexing::along_or_flat(ctx, x, (!flatten).then_some(axis.into()))?;
        indexing::take(ctx, &x, indices, axis as i64)
    }

    fn take_along_axis(ctx: &Context, x: &Tensor, indices: &Tensor, axis: i32) -> Tensor {
        indexing::take_along_axis(ctx, x, indices, axis.into())
    }

    fn nonzero(ctx: &Context, x: &Tensor) -> List<Tensor> {
        indexing::nonzero(ctx, x)
    }
}

fn combine(add: bool) -> ScatterMode {
    if add { ScatterMode::Add } else { ScatterMode::Replace }
}

/// Reads what `Index.encode` writes: for each term its kind, start, stop and step.
fn decode<'a>(terms: &[i64], tensors: &'a [Tensor]) -> Result<Vec<IndexTerm<'a>>> {
    const HAS_START: i64 = 1;
    const HAS_STOP: i64 = 2;
    let (terms, mut tensors) = (terms.as_chunks::<4>().0, tensors.iter());
    // The longest valid index takes every axis, adds as many, and has an ellipsis.
    ensure!(terms.len() <= 2 * MAX_RANK + 1, Index, "{} indices are too many", terms.len());
    let term = |&[kind, start, stop, step]: &[i64; 4]| {
        Ok(match kind {
            4 => IndexTerm::At(start),
            5 => IndexTerm::NewAxis,
            6 => IndexTerm::Ellipsis,
            7 => IndexTerm::Tensor(
                tensors
                    .next()
                    .ok_or_else(|| error!("a tensor index cannot make a view; use select"))?,
            ),
            _ => IndexTerm::Range {
                start: (kind & HAS_START != 0).then_some(start),
                stop: (kind & HAS_STOP != 0).then_some(stop),
                step,
            },
        })
    };
    terms.iter().map(term).collect()
}
