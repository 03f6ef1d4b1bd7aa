//! Rows of a table, by number.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, SharedSlice, Tensor};
use tensorscope_kernels::movement::copy_run;

use super::TASK_ELEMENTS;
use crate::run_reader::BLOCK;
use crate::transfer;

/// The row of `table` for each of `indices`. Unlike `take`, it refuses a negative index, which
/// here is a mistake and not a count from the end.
pub fn embedding(ctx: &Context, indices: &Tensor, table: &Tensor) -> Result<Tensor> {
    ensure!(indices.dtype().is_integer(), "the indices, {indices}, must be integers");
    ensure!(table.rank() == 2, "the weight, {table}, must have two axes");
    let (rows, width, size) = (table.shape()[0], table.shape()[1], table.dtype().size());
    let mut shape = indices.layout().shape.clone();
    shape.push(width);
    let mut result = ctx.uninit(table.dtype(), &shape)?;
    if result.size() == 0 {
        return Ok(result);
    }
    let output = SharedSlice::new(result.fresh_bytes());
    let per_task = (4 * TASK_ELEMENTS).div_ceil(width).min(BLOCK);
    ctx.run(indices.size().div_ceil(per_task), |task| {
        let (first, progress) = (task * per_task, ctx.progress());
        let block = &mut [0i64; BLOCK][..per_task.min(indices.size() - first)];
        transfer::read(ctx.isa(), indices, first, block);
        for (&index, place) in block.iter().zip(first..) {
            let shown = if indices.dtype() == DType::UInt64 {
                i128::from(index as u64)
            } else {
                index.into()
            };
            ensure!(
                (index as usize) < rows,
                Index,
                "index {shown} is out of bounds for {rows} rows"
            );
            let (row, stride) = (index as isize * table.strides()[0], table.strides()[1]);
            for step in progress.steps(width) {
                let step = step?;
                let source = table
                    .as_ptr()
                    .wrapping_offset((row + step.start as isize * stride) * size as isize);
                let target = output.as_mut_ptr().wrapping_add((place * width + step.start) * size);
                // SAFETY: the row exists, and this place of the new result is this task's.
                unsafe { copy_run(ctx.isa(), size, source, stride, target, 1, step.len()) };
            }
        }
        Ok(())
    })?;
    Ok(result)
}
