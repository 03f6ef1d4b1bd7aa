//! The product engine, under `matmul`, `einsum`, linear layers, attention and convolution.
//!
//! | Module | Its job |
//! |---|---|
//! | `split` | how many threads a piece of work gets, and how it is cut into tasks |
//! | `plan` | a product's method, its cut, and its scratch |
//! | `tiled`, `vector`, `small` | the methods, each of which computes one part |
//! | `run` | carries out a plan: shared packing, tasks, and adding up slabs |
//! | `complex` | a product of complex numbers, from the products of their parts |
//! | `weight` | right operands that are packed once |
//! | `left` | left operands as the kernels for bytes take them |
//!
//! A [`Product`] is a batch of matrices. Attention and convolution have loops of their own around
//! the same split, panels, tile and epilogue, as neither ever builds its left operand whole.
//!
//! A plan is a function of shapes, strides, dtypes and the number of threads, and no value depends
//! on that number. Scratch is at most 1.5 MiB a thread, and usually under a third of that,
//! beside a left operand of bytes.

mod axis;
mod complex;
pub(crate) mod left;
mod plan;
mod run;
mod small;
pub(crate) mod split;
#[cfg(test)]
mod tests;
mod tiled;
mod vector;
mod weight;

use std::ptr;

use smallvec::SmallVec;
use tensorscope_base::{DType, Result};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Tensor};
pub use tensorscope_kernels::gemm::BlockFormat;
use tensorscope_kernels::gemm::{Epilogue, Gemm, Matrix, Panels, Strided};
pub use tensorscope_kernels::nn::Quantizer;

pub(crate) use self::axis::ProductAxis;
use self::plan::{Problem, ProductPlan};
use self::run::ProductCall;
pub use self::weight::{ByteWeight, PackedWeight, Scaling, StoredBlocks, WeightShape};

/// The first element of a strided operand, which a forecast need not have, and its dtype.
#[derive(Clone, Copy)]
pub(crate) struct Origin(pub *const u8, pub DType);

// SAFETY: this is only a description. Every access through it is `unsafe`, and only reads.
unsafe impl Sync for Origin {}

impl Origin {
    /// For a forecast.
    pub fn unknown(dtype: DType) -> Self {
        Self(ptr::null(), dtype)
    }
}

impl From<&Tensor> for Origin {
    fn from(tensor: &Tensor) -> Self {
        Self(tensor.as_ptr(), tensor.dtype())
    }
}

/// A right operand.
#[derive(Clone, Copy)]
pub(crate) enum Right {
    Strided(Origin),
    /// The same for the whole batch. If its kernels take bytes, so must the left operand be, with
    /// strides that count bytes.
    Packed(Gemm, Panels),
}

/// A batch of matrix products, whose result is row-major by batch, row and column.
pub(crate) struct Product<'a> {
    pub left: Origin,
    pub right: Right,
    /// The result's.
    pub dtype: DType,
    pub batch: SmallVec<[ProductAxis; 4]>,
    pub rows: ProductAxis,
    pub depth: ProductAxis,
    pub cols: ProductAxis,
    /// What follows the sums. Its result is ignored, and its bias and residual take their strides
    /// from the axes.
    pub steps: Option<&'a Epilogue>,
}

impl Product<'_> {
    /// A product of two strided operands, with nothing after it.
    #[inline]
    pub fn strided(
        [left, right]: [Origin; 2],
        dtype: DType,
        batch: SmallVec<[ProductAxis; 4]>,
        [rows, depth, cols]: [ProductAxis; 3],
    ) -> Self {
        Self { left, right: Right::Strided(right), dtype, batch, rows, depth, cols, steps: None }
    }

    /// The result, under any `shape` of its size.
    ///
    /// # Safety
    /// From each origin, the strides in the axes must reach only elements of a live tensor. Panels
    /// and steps must be valid for these lengths.
    pub unsafe fn compute(self, ctx: &Context, shape: &[usize]) -> Result<Tensor> {
        if shape.contains(&0) || self.is_zero() {
            return ctx.zeros(self.dtype, shape);
        }
        if self.dtype.is_complex() {
            // SAFETY: the caller's promise.
            return unsafe { self.compute_complex(ctx, shape) };
        }
        let mut result = ctx.uninit(self.dtype, shape)?;
        // SAFETY: the caller's promise.
        unsafe { self.write(ctx, result.fresh_bytes()) }?;
        Ok(result)
    }

    /// Fills the bytes of a result that is not empty, and aligned.
    ///
    /// # Safety
    /// As for [`Self::compute`].
    pub unsafe fn write(self, ctx: &Context, out: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.write_on(ctx, ctx.pool().threads(), out) }
    }

    /// [`Self::write`] on up to so many threads.
    ///
    /// # Safety
    /// As for [`Self::compute`].
    pub unsafe fn write_on(mut self, ctx: &Context, threads: usize, out: &mut [u8]) -> Result<()> {
        let problem = self.problem(ctx, out.as_mut_ptr());
        assert_eq!(problem.count * self.rows.len * self.cols.len * self.dtype.size(), out.len());
        let plan = ProductPlan::new(&problem, threads);
        let mut scratch = match plan.scratch_len() {
            0 => None,
            bytes => Some(ctx.scratch(bytes).map_err(|error| error.allocating("packing buffers"))?),
        };
        let run = ProductCall { product: &self, problem: &problem, plan: &plan };
        // SAFETY: the caller vouches for the operands, the result has been measured, and the
        // scratch is the plan's.
        unsafe { run.all(ctx, scratch.as_deref_mut().unwrap_or_default()) }
    }

    /// What [`Self::compute`] is charged beyond a result that is not empty.
    pub fn scratch_bytes(mut self, ctx: &Context) -> u64 {
        if self.is_zero() {
            return 0;
        }
        let plan = ProductPlan::new(&self.problem(ctx, ptr::null_mut()), ctx.pool().threads());
        footprint(plan.scratch_len()) as u64
    }

    fn is_zero(&self) -> bool {
        self.depth.len == 0 && self.steps.is_none()
    }

    #[inline]
    fn problem(&mut self, ctx: &Context, out: *mut u8) -> Problem {
        let count = self.merge_axes();
        let Self { rows, depth, cols, .. } = self;
        let (gemm, right, is_packed) = match self.right {
            Right::Strided(origin) => (Gemm::new(ctx.isa(), self.dtype), origin, false),
            Right::Packed(gemm, _) => (gemm, Origin::unknown(gemm.accumulator()), true),
        };
        let matrix = |Origin(origin, dtype), [rows, cols]: [usize; 2], strides: [isize; 2]| {
            let [row_stride, col_stride] = strides;
            Matrix { origin: origin.cast_mut(), dtype, rows, cols, row_stride, col_stride }
        };
        let matrices = [
            matrix(self.left, [rows.len, depth.len], [rows.left, depth.left]),
            matrix(right, [depth.len, cols.len], [depth.right, cols.right]),
            Matrix::row_major(out, self.dtype, rows.len, cols.len),
        ];
        Problem { gemm, matrices, count, is_packed, has_steps: self.steps.is_some() }
    }

    /// Makes the batch's runs as long as they can be, and returns its size. Matrices that share
    /// their right operand and follow each other become one tall matrix.
    fn merge_axes(&mut self) -> usize {
        self.batch.retain(|axis| axis.len > 1);
        self.batch.dedup_by(|inner, outer| {
            let merges = outer.continues(*inner);
            if merges {
                *outer = ProductAxis { len: outer.len * inner.len, ..*inner };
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

    /// The offsets of product number `item`, as the strides of an axis.
    fn offsets(&self, mut item: usize) -> ProductAxis {
        let mut offsets = ProductAxis::UNIT;
        for axis in self.batch.iter().rev() {
            offsets = offsets.plus(axis, item % axis.len);
            item /= axis.len;
        }
        offsets
    }

    /// The epilogue of product number `item`, given the first one's result.
    #[inline]
    fn epilogue(&self, item: usize, out: Matrix) -> Epilogue {
        let row = (item * out.rows) as isize;
        let Some(&steps) = self.steps else {
            return Epilogue::plain(Strided::from(out).starting_at(row, 0));
        };
        let first = Epilogue { out: out.into(), ..steps };
        let offsets = self.offsets(item).terms;
        let term = |which: usize, term: Option<Strided>| {
            let col_stride = if self.cols.len == 1 { 1 } else { self.cols.terms[which] };
            Some(
                Strided { row_stride: self.rows.terms[which], col_stride, ..term? }
                    .shifted(offsets[which]),
            )
        };
        Epilogue {
            bias: term(0, first.bias),
            residual: term(1, first.residual),
            ..first.starting_at(row, 0)
        }
    }
}
