//! The driver behind every matrix product: it walks the batch, charges the workspace and shares
//! the work among threads. No operand is ever copied whole, and the workspace is under 1 MiB a
//! thread whatever the sizes.

mod blocked;
mod plan;
mod slabs;
mod small;
mod vector;

use std::ops::Range;
use std::ptr;

use smallvec::SmallVec;
use tensorscope_base::{DType, Progress, Result};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Storage, Tensor};
use tensorscope_kernels::gemm::{Batch, Gemm, Matrix};

use plan::{Method, Plan};

/// An axis of a product: its length, and its stride in each operand.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    len: usize,
    left: isize,
    right: isize,
}

impl Axis {
    /// What stands in for the rows or the columns that a vector lacks.
    pub const UNIT: Self = Self { len: 1, left: 0, right: 0 };

    /// An axis that each operand has, as a length and a stride, or lacks. A length of 1 is
    /// broadcast; otherwise the two must be equal.
    pub fn new(left: Option<(usize, isize)>, right: Option<(usize, isize)>) -> Self {
        let [left, right] = [left, right].map(|axis| axis.filter(|axis| axis.0 != 1));
        let [(left_len, left), (right_len, right)] = [left, right].map(|a| a.unwrap_or((1, 0)));
        assert!(left_len == right_len || left_len == 1 || right_len == 1);
        Self { len: if left_len == 1 { right_len } else { left_len }, left, right }
    }

    /// Whether this axis and the next are evenly spaced together in both operands.
    fn continues(self, inner: Self) -> bool {
        let whole = |stride: isize| stride.checked_mul(inner.len as isize);
        whole(inner.left) == Some(self.left) && whole(inner.right) == Some(self.right)
    }
}

/// A batch of matrix products over two tensors. With dtypes in place of the tensors, it can be
/// planned but not computed.
pub struct Product<'a, Operand = Tensor> {
    pub left: &'a Operand,
    pub right: &'a Operand,
    pub batch: SmallVec<[Axis; 4]>,
    pub rows: Axis,
    pub depth: Axis,
    pub cols: Axis,
}

impl Product<'_> {
    /// The row-major result, by batch, row and column, under any `shape` of that size.
    ///
    /// # Safety
    /// From each tensor's first element, its strides in the axes must reach only its own elements.
    pub unsafe fn compute(
        mut self,
        ctx: &Context,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Tensor> {
        if self.depth.len == 0 || shape.contains(&0) {
            return ctx.zeros(dtype, shape);
        }
        let dtypes = [self.left.dtype(), self.right.dtype(), dtype];
        if let Some(partial_shape) = self.cut_into_slabs(dtypes) {
            // SAFETY: the slabs together span the same depth as before.
            let partials = unsafe { self.compute(ctx, dtype, &partial_shape) }?;
            return slabs::add_up(ctx, &partials, shape);
        }
        let mut result = ctx.uninit(dtype, shape)?;
        let [left, right] = [self.left, self.right].map(|operand| operand.as_ptr().cast_mut());
        let origins = [left, right, result.fresh_bytes().as_mut_ptr()];
        let (gemm, matrices, plan, count) = self.plan(ctx, dtypes, origins);
        assert_eq!(count * self.rows.len * self.cols.len, result.size());

        let parts = count * plan.grid[0] * plan.grid[1];
        let (tasks, lane_bytes) = (parts.div_ceil(plan.parts_per_task), plan.workspace());
        let mut workspace = match lane_bytes * ctx.pool().lanes(tasks) {
            0 => None,
            bytes => Some(ctx.scratch(bytes).map_err(|error| error.allocating("packing buffers"))?),
        };
        let work = Work { gemm, plan, matrices, batch: &self.batch };
        let workspace = workspace.as_deref_mut().unwrap_or_default();
        ctx.run_with(tasks, workspace, lane_bytes, |task, workspace| {
            let first = task * plan.parts_per_task;
            let parts = first..parts.min(first + plan.parts_per_task);
            // SAFETY: the axes are those of live tensors, each part of the new result belongs to
            // one task, and the lanes of the aligned workspace are whole cache lines.
            unsafe { work.run(parts, workspace, &ctx.progress()) }
        })?;
        Ok(result)
    }
}

impl Product<'_, DType> {
    /// The most that `compute` is charged beyond its result, for a product that is not empty.
    pub fn workspace_bytes(mut self, ctx: &Context, dtype: DType) -> usize {
        let dtypes = [*self.left, *self.right, dtype];
        let partials = self
            .cut_into_slabs(dtypes)
            .map_or(0, |[slabs, len]| Storage::charge_for(slabs * len * dtype.size()) as usize);
        let (_, _, plan, count) = self.plan(ctx, dtypes, [ptr::null_mut(); 3]);
        let tasks = (count * plan.grid[0] * plan.grid[1]).div_ceil(plan.parts_per_task);
        footprint(plan.workspace() * ctx.pool().lanes(tasks)) + partials
    }
}

impl<Operand> Product<'_, Operand> {
    /// The kernels, the first product's matrices, the plan and the number of products.
    #[inline]
    fn plan(
        &mut self,
        ctx: &Context,
        dtypes: [DType; 3],
        origins: [*mut u8; 3],
    ) -> (Gemm, [Matrix; 3], Plan, usize) {
        let count = self.merge_axes();
        let (gemm, matrices) =
            (Gemm::new(ctx.isa(), dtypes[2]), self.first_matrices(dtypes, origins));
        let plan = Plan::new(gemm, &matrices, count, ctx.pool().threads());
        (gemm, matrices, plan, count)
    }

    /// Makes the batch's runs as long as they can be, and returns its size. Matrices that share
    /// their right operand and follow each other become one tall matrix.
    fn merge_axes(&mut self) -> usize {
        self.batch.retain(|axis| axis.len > 1);
        self.batch.dedup_by(|inner, outer| {
            let merges = outer.continues(*inner);
            if merges {
                *outer = Axis { len: outer.len * inner.len, ..*inner };
            }
            merges
        });
        if let Some(&last) = self.batch.last().filter(|last| last.right == 0) {
            if self.rows.len == 1 {
                self.rows = last;
                self.batch.pop();
            } else if last.continues(self.rows) {
                self.rows.len *= last.len;
                self.batch.pop();
            }
        }
        // Likewise, columns that share their left operand become one wide matrix.
        if let Some(&last) = self.batch.last().filter(|last| last.left == 0)
            && (self.rows.len, self.cols.len) == (1, 1)
        {
            self.cols = last;
            self.batch.pop();
        }
        self.batch.iter().map(|axis| axis.len).product()
    }

    fn first_matrices(&self, dtypes: [DType; 3], origins: [*mut u8; 3]) -> [Matrix; 3] {
        let Self { rows, depth, cols, .. } = self;
        let matrix =
            |which: usize, [rows, cols]: [usize; 2], [row_stride, col_stride]: [isize; 2]| Matrix {
                origin: origins[which],
                dtype: dtypes[which],
                rows,
                cols,
                row_stride,
                col_stride,
            };
        [
            matrix(0, [rows.len, depth.len], [rows.left, depth.left]),
            matrix(1, [depth.len, cols.len], [depth.right, cols.right]),
            Matrix::row_major(origins[2], dtypes[2], rows.len, cols.len),
        ]
    }
}

/// What the tasks of one call share.
struct Work<'a> {
    gemm: Gemm,
    plan: Plan,
    matrices: [Matrix; 3],
    batch: &'a [Axis],
}

impl Work<'_> {
    /// Computes these parts, which are numbered by product and then by row and column.
    ///
    /// # Safety
    /// The matrices must be live, no other thread may have these parts, and `workspace` must be
    /// aligned and of the planned size.
    unsafe fn run(
        &self,
        mut parts: Range<usize>,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let Plan { grid: [down, across], part: [height, width], .. } = self.plan;
        while !parts.is_empty() {
            let (product, part) = (parts.start / (down * across), parts.start % (down * across));
            let mut batch = self.batch_from(product);
            if down * across == 1 {
                batch.count = batch.count.min(parts.len());
            } else {
                let [left, right, out] = batch.first;
                let (row, col) = (part / across * height, part % across * width);
                let (rows, cols) =
                    (row..out.rows.min(row + height), col..out.cols.min(col + width));
                batch.count = 1;
                batch.first = [
                    left.block(rows.clone(), 0..left.cols),
                    right.block(0..right.rows, cols.clone()),
                    out.block(rows, cols),
                ];
            }
            let (mut each, workspace) =
                ((0..batch.count).map(|i| batch.get(i)), workspace.as_mut_ptr());
            // SAFETY: the caller's promise; the plan chose the method for such matrices.
            unsafe {
                match &self.plan.method {
                    Method::Small(by) => by.run(self.gemm, &batch, workspace),
                    Method::MatrixVector(by) => {
                        each.try_for_each(|m| by.run(self.gemm, &m, workspace, progress))?
                    }
                    Method::Blocked(by) => {
                        each.try_for_each(|m| by.run(self.gemm, &m, workspace, progress))?
                    }
                }
            }
            parts.start += batch.count;
        }
        Ok(())
    }

    /// The products from number `product` to the end of the innermost axis of the batch.
    fn batch_from(&self, product: usize) -> Batch {
        let [mut left, mut right, out] = self.matrices;
        let mut rest = product;
        for axis in self.batch.iter().rev() {
            let index = (rest % axis.len) as isize;
            (left, right) = (left.shifted(index * axis.left), right.shifted(index * axis.right));
            rest /= axis.len;
        }
        let inner = self.batch.last().unwrap_or(&Axis::UNIT);
        let (count, size) = (inner.len - product % inner.len, (out.rows * out.cols) as isize);
        let first = [left, right, out.shifted(product as isize * size)];
        match self.plan.transposes {
            true => Batch {
                first: plan::transposed(&first),
                steps: [inner.right, inner.left, size],
                count,
            },
            false => Batch { first, steps: [inner.left, inner.right, size], count },
        }
    }
}
