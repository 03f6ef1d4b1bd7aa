//! Running sums, products and extremes.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_kernels::reduce::{Accumulation, ColumnScan, scan};

use super::statistics::total_dtype;
use crate::movement::{assign, fill};

/// The fewest bytes that are worth a task.
const TASK_BYTES: usize = 1 << 18;

/// The arguments of a running total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cumulative {
    /// It may be left out below rank 2.
    pub axis: Option<i64>,
    /// The dtype to which elements are cast. By default, that of a sum.
    pub dtype: Option<DType>,
    /// Whether the result starts with the total of no elements, and so is one longer.
    pub include_initial: bool,
}

/// The running sum along an axis.
pub fn cumulative_sum(ctx: &Context, x: &Tensor, options: Cumulative) -> Result<Tensor> {
    accumulate(ctx, x, options, Accumulation::Sum)
}

/// The running product along an axis.
pub fn cumulative_prod(ctx: &Context, x: &Tensor, options: Cumulative) -> Result<Tensor> {
    accumulate(ctx, x, options, Accumulation::Product)
}

/// The greatest so far along an axis, which is NaN from the first NaN on.
pub fn cumulative_max(ctx: &Context, x: &Tensor, axis: Option<i64>) -> Result<Tensor> {
    let options = Cumulative { axis, dtype: Some(x.dtype()), include_initial: false };
    accumulate(ctx, x, options, Accumulation::Greatest)
}

/// The least so far, likewise.
pub fn cumulative_min(ctx: &Context, x: &Tensor, axis: Option<i64>) -> Result<Tensor> {
    let options = Cumulative { axis, dtype: Some(x.dtype()), include_initial: false };
    accumulate(ctx, x, options, Accumulation::Least)
}

fn accumulate(
    ctx: &Context,
    x: &Tensor,
    options: Cumulative,
    accumulation: Accumulation,
) -> Result<Tensor> {
    ensure!(options.axis.is_some() || x.rank() < 2, "{x} has several axes, so one must be named");
    let vector = || x.with_layout(Layout::from_axes([(1, 1)], x.offset()));
    let x = if x.rank() == 0 { &vector()? } else { x };
    let axis = shape::axis(options.axis.unwrap_or(0), x.rank())?;
    let dtype = options.dtype.unwrap_or(total_dtype(x.dtype()));
    let (len, skipped_rows) = (x.shape()[axis], usize::from(options.include_initial));

    let mut shape = Dims::from_slice(x.shape());
    shape[axis] += skipped_rows;
    let mut result = ctx.uninit(dtype, &shape)?;
    let ctx = &ctx.for_temporaries();
    if options.include_initial {
        let identity = Scalar::Bool(accumulation == Accumulation::Product);
        fill(ctx, &result.narrow(axis, 0, 1)?, identity)?;
    }
    assign(ctx, &result.narrow(axis, skipped_rows, len)?, x)?;
    if x.size() > 0 {
        let (rows, columns) = (shape[axis], shape[axis + 1..].iter().product());
        let plan = ColumnScan { accumulation, dtype, rows, columns, skipped_rows };
        let task_bytes = TASK_BYTES.next_multiple_of(rows * columns * dtype.size());
        ctx.try_for_each_chunk(result.fresh_bytes(), task_bytes, |_, data| {
            scan(&plan, data, &ctx.progress())
        })?;
    }
    Ok(result)
}
