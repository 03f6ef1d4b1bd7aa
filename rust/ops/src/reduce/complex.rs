//! The reductions of complex numbers that do not come apart into those of their parts.

use tensorscope_base::{Complex, DType, Element, Progress, Result};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_kernels::reduce::Extremum;

use super::Reduced;
use crate::indexing::take_along_axis;
use crate::movement::{contiguous, converted};

type Number = Complex<f64>;

const TASK_ELEMENTS: usize = 1 << 15;

pub fn product(ctx: &Context, x: &Tensor, axes: &Reduced) -> Result<Tensor> {
    let products = each_row(ctx, &axes.rows(ctx, x)?, |row, progress| {
        // To start from one would turn an infinity into NaN.
        let Some((&first, rest)) = row.split_first() else { return Ok(1.cast()) };
        progress.steps(rest.len()).try_fold(first, |product, step| {
            Ok(rest[step?].iter().fold(product, |product, &it| product * it))
        })
    })?;
    converted(ctx, &products.with_layout(Layout::row_major(&axes.shape))?, x.dtype())
}

/// The first number with a NaN, or else the first extreme one, and its position. There must be one.
pub fn extreme(ctx: &Context, x: &Tensor, axes: &Reduced, way: Extremum) -> Result<[Tensor; 2]> {
    let rows = axes.rows(ctx, x)?;
    let positions = each_row(ctx, &rows, |row, progress| {
        let mut best = 0;
        for step in progress.steps(row.len()) {
            for index in step? {
                let [low, high] = match way {
                    Extremum::Least => [index, best],
                    Extremum::Greatest => [best, index],
                };
                if row[low] < row[high] || (row[index].is_nan() && !row[best].is_nan()) {
                    best = index;
                }
            }
        }
        Ok(best as i64)
    })?;
    let shaped = |it: Tensor| it.with_layout(Layout::row_major(&axes.shape));
    Ok([shaped(take_along_axis(ctx, &rows, &positions, 1)?)?, shaped(positions)?])
}

/// A column of a function of each row.
fn each_row<T: Element>(
    ctx: &Context,
    rows: &Tensor,
    function: impl Fn(&[Number], &Progress) -> Result<T> + Sync,
) -> Result<Tensor> {
    let (rows, len) = (contiguous(ctx, rows, DType::Complex128)?, rows.shape()[1]);
    let (numbers, mut results) = (
        rows.as_slice::<Number>().expect("it is contiguous"),
        ctx.uninit(T::DTYPE, &[rows.shape()[0], 1])?,
    );
    ctx.try_for_each_chunk(results.fresh(), TASK_ELEMENTS / len.max(1), |first, results| {
        let progress = ctx.progress();
        for (result, row) in results.iter_mut().zip(first..) {
            *result = function(&numbers[row * len..][..len], &progress)?;
        }
        Ok(())
    })?;
    Ok(results)
}
