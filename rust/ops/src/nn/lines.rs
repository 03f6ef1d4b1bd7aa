//! The driver of ops that turn each line along an axis into a line of results.

use tensorscope_base::{DType, Progress, Result};
use tensorscope_core::{Context, Pool, SharedSlice, Tensor};
use tensorscope_kernels::gemm::{Gemm, Matrix};
use tensorscope_kernels::nn::{COLUMN_GRANULE, Run, WorkingFloat};

use super::{TASK_ELEMENTS, count, scratch_charge};
use crate::movement;

/// The elements of a group of short lines, which fit the first-level cache.
const GROUP_ELEMENTS: usize = 4096;
/// The longest line that may be a column. Its sum has only two levels.
const LONGEST_COLUMN: usize = 8192;

/// Works on one line, given its number.
pub type RowKernel<'a, T> = dyn Fn(usize, Run<T>, &Progress) -> Result<()> + Sync + 'a;
/// Works in place on each column of a matrix, given its width.
pub type ColumnKernel<'a, T> = dyn Fn(&mut [T], usize) + Sync + 'a;

/// How the kernel sees a group of lines.
#[derive(Clone, Copy, PartialEq)]
enum LineForm {
    /// Where they lie.
    Direct,
    /// Copied to the rows of a stage.
    Rows,
    /// Copied to the columns of a stage, so that short lines still fill vectors.
    Columns,
}

/// The plan for a tensor. Its lines make *sheets*, within which they are evenly spaced, and a
/// *group* is lines of one sheet that are handled together.
pub struct Lines {
    dtype: DType,
    form: LineForm,
    len: usize,
    /// The elements of the tensor.
    size: usize,
    /// The lines of a sheet.
    sheet: usize,
    /// The steps from line to line and along a line.
    strides: [isize; 2],
    /// The lines of a group.
    width: usize,
    groups: usize,
    groups_per_task: usize,
}

impl Lines {
    /// The plan for the middle axis of a shape that is not empty.
    pub fn new(dtype: DType, [outer, len, inner]: [usize; 3], has_column_kernel: bool) -> Self {
        // Columns are padded to whole vectors, which costs too much for a few long ones.
        let suits_columns = match inner {
            1 => len < COLUMN_GRANULE,
            2..COLUMN_GRANULE => len < inner * COLUMN_GRANULE,
            _ => len <= LONGEST_COLUMN,
        };
        let form =
            match (has_column_kernel && suits_columns, inner == 1 && dtype == dtype.widened()) {
                (true, _) => LineForm::Columns,
                (false, true) => LineForm::Direct,
                (false, false) => LineForm::Rows,
            };
        let (sheets, sheet, strides) = match inner {
            1 => (1, outer, [len as isize, 1]),
            _ => (outer, inner, [1, inner as isize]),
        };
        // Lines that lie side by side are taken a cache line's worth at least.
        let width =
            (GROUP_ELEMENTS / len).max(if inner == 1 { 1 } else { COLUMN_GRANULE }).min(sheet);
        let width =
            width.next_multiple_of(if form == LineForm::Columns { COLUMN_GRANULE } else { 1 });
        let groups = sheets.saturating_mul(sheet.div_ceil(width));
        let groups_per_task = TASK_ELEMENTS.div_ceil(width.saturating_mul(len));
        let size = count(&[outer, len, inner]);
        Self { dtype, form, len, size, sheet, strides, width, groups, groups_per_task }
    }

    fn tasks(&self) -> usize {
        self.groups.div_ceil(self.groups_per_task)
    }

    fn stage_len(&self) -> usize {
        if self.form == LineForm::Direct { 0 } else { self.width.saturating_mul(self.len) }
    }

    /// The bytes that [`Self::map`] takes beyond its result.
    pub fn scratch(&self, pool: &Pool) -> u64 {
        scratch_charge(
            self.dtype.widened(),
            self.stage_len().saturating_mul(pool.participants(self.tasks())),
        )
    }

    /// Applies the kernels to `x`, which has the planned dtype and size.
    pub fn map<T: WorkingFloat>(
        &self,
        ctx: &Context,
        x: &Tensor,
        row: &RowKernel<T>,
        columns: Option<&ColumnKernel<T>>,
    ) -> Result<Tensor> {
        // A copy is the quickest way through awkward strides, and the result has room for it.
        let input = x.as_bytes();
        let result = match input {
            Some(_) => ctx.uninit(x.dtype(), x.shape())?,
            None => movement::copy(ctx, x)?,
        };
        self.fill(ctx, input, result, row, columns)
    }

    /// Fills a row-major tensor that nothing shares, from the elements of `input` or else its own.
    pub fn fill<T: WorkingFloat>(
        &self,
        ctx: &Context,
        input: Option<&[u8]>,
        mut result: Tensor,
        row: &RowKernel<T>,
        columns: Option<&ColumnKernel<T>>,
    ) -> Result<Tensor> {
        assert!(
            (result.dtype(), result.size(), T::DTYPE)
                == (self.dtype, self.size, self.dtype.widened())
        );
        assert!(input.is_none_or(|it| it.len() == self.size * self.dtype.size()));
        if self.form == LineForm::Direct {
            let chunk_len = self.groups_per_task * self.width * self.len;
            ctx.try_for_each_chunk(result.fresh::<T>(), chunk_len, |start, chunk| {
                let progress = ctx.progress();
                let mut run = match input.map(bytemuck::cast_slice) {
                    Some(values) => Run::new(&values[start..][..chunk.len()], chunk),
                    None => Run::in_place(chunk),
                };
                for (index, at) in (0..run.values().len()).step_by(self.len).enumerate() {
                    row(start / self.len + index, run.part(at..at + self.len), &progress)?;
                }
                Ok(())
            })?;
            return Ok(result);
        }

        let (stage_len, gemm) = (self.stage_len(), Gemm::new(ctx.isa(), T::DTYPE));
        let stages = ctx
            .zeroed_scratch::<T>(stage_len.saturating_mul(ctx.pool().participants(self.tasks())));
        let mut stages = stages.map_err(|error| error.allocating("rows to work on"))?;
        let output = SharedSlice::new(result.fresh_bytes());
        ctx.run_with(self.tasks(), &mut stages, stage_len, |task, stage| {
            let (first, progress) = (task * self.groups_per_task, ctx.progress());
            for group in first..self.groups.min(first + self.groups_per_task) {
                let (first_line, target) = self.group(group, output.as_mut_ptr());
                let source = input.map_or(target, |x| self.group(group, x.as_ptr().cast_mut()).1);
                // SAFETY: the group lies within both tensors and fits the stage.
                unsafe {
                    gemm.copy_in_steps(&source, &self.staged(stage, target.rows), &progress)
                }?;
                match columns.filter(|_| self.form == LineForm::Columns) {
                    Some(columns) => columns(stage, self.width),
                    None => (0..target.rows).zip(stage.chunks_mut(self.len)).try_for_each(
                        |(index, line)| row(first_line + index, Run::in_place(line), &progress),
                    )?,
                }
                // SAFETY: the stage holds the group, and no other task has it in the new result.
                unsafe {
                    gemm.copy_in_steps(&self.staged(stage, target.rows), &target, &progress)
                }?;
            }
            Ok(())
        })?;
        Ok(result)
    }

    /// The number of a group's first line, and its lines as the rows of a matrix.
    fn group(&self, group: usize, origin: *mut u8) -> (usize, Matrix) {
        let per_sheet = self.sheet.div_ceil(self.width);
        let (before, first) = (group / per_sheet * self.sheet, group % per_sheet * self.width);
        let [row_stride, col_stride] = self.strides;
        let (dtype, rows, cols) = (self.dtype, self.sheet, self.len);
        let sheet = Matrix { origin, dtype, rows, cols, row_stride, col_stride };
        let lines = first..rows.min(first + self.width);
        (before + first, sheet.shifted((before * cols) as isize).block(lines, 0..cols))
    }

    /// The same lines in a stage.
    fn staged<T: WorkingFloat>(&self, stage: &mut [T], lines: usize) -> Matrix {
        let mut dense =
            |rows, cols| Matrix::row_major(stage.as_mut_ptr().cast(), T::DTYPE, rows, cols);
        match self.form {
            LineForm::Columns => {
                dense(self.len, self.width).transposed().block(0..lines, 0..self.len)
            }
            _ => dense(lines, self.len),
        }
    }
}
