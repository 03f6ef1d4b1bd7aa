//! A stack of matrices in the form that the numerics take, and the loop over them.

use smallvec::SmallVec;
use tensorscope_base::{Breakdown, DType, Error, ErrorKind, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor};
use tensorscope_numerics::decomposition::{Decomposition, Routine};

use super::engine;
use crate::charges::count;
use crate::linalg::matrix_transpose;
use crate::linalg::views::matrix_axes;
use crate::movement::{astype, contiguous};

/// The multiplications that repay a task of their own.
const TASK_WORK: usize = 1 << 16;
/// What a matrix costs beyond its arithmetic, in the same unit.
const FIXED_WORK: usize = 512;

/// The dtype of the results for these operands: single precision only if all have it.
pub fn precision(operands: &[&Tensor]) -> Result<DType> {
    operands.iter().try_fold(DType::Float32, |common, x| {
        ensure!(x.dtype() != DType::Float16, "NumPy decomposes no float16; convert to float32");
        let is_single = x.dtype().part() == DType::Float32;
        Ok(common.promote(if is_single { x.dtype() } else { x.dtype().promote(DType::Float64) }))
    })
}

/// The side of the matrices, which must be square.
pub fn square_side(x: &Tensor) -> Result<usize> {
    let [rows, cols] = matrix_axes(x, [-2, -1])?.map(|axis| x.shape()[axis]);
    ensure!(rows == cols, "the matrices of {x} must be square");
    Ok(rows)
}

/// The shape and the dtypes of a stack of matrices.
#[derive(Clone)]
pub struct MatrixStack {
    pub batch: Dims,
    pub rows: usize,
    pub cols: usize,
    /// That of the results.
    pub dtype: DType,
}

impl MatrixStack {
    pub fn of(x: &Tensor) -> Result<Self> {
        matrix_axes(x, [-2, -1])?;
        Ok(Self::new(x.shape(), precision(&[x])?))
    }

    pub fn of_squares(x: &Tensor) -> Result<Self> {
        square_side(x).and_then(|_| Self::of(x))
    }

    /// `shape` has at least two axes.
    pub fn new(shape: &[usize], dtype: DType) -> Self {
        let (batch, &[rows, cols]) = shape.split_last_chunk().expect("it has two axes");
        Self { batch: batch.into(), rows, cols, dtype }
    }

    /// The shorter side.
    pub fn side(&self) -> usize {
        self.rows.min(self.cols)
    }

    /// The dtype of the work.
    pub fn working(&self) -> DType {
        self.dtype.promote(DType::Float64)
    }

    /// The shape of one array for each matrix.
    pub fn shape(&self, each: &[usize]) -> Dims {
        self.batch.iter().chain(each).copied().collect()
    }

    /// A private copy of some matrices, broadcast over the batch, each stored by columns.
    pub fn columns(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let transposed = matrix_transpose(x)?;
        let shape = self.shape(&transposed.shape()[x.rank() - 2..]);
        astype(ctx, &transposed.broadcast_to(&shape)?, self.working())
    }

    /// Room for a matrix each, to be stored by columns.
    pub fn room(&self, ctx: &Context, rows: usize, cols: usize) -> Result<Tensor> {
        ctx.uninit(self.working(), &self.shape(&[cols, rows]))
    }

    /// Matrices that are stored by columns, as a result.
    pub fn result(&self, ctx: &Context, columns: Tensor) -> Result<Tensor> {
        contiguous(ctx, &matrix_transpose(&columns)?, self.dtype)
    }

    /// Runs a routine on each matrix, unless they are empty. Each array is private and contiguous,
    /// and has an equal part for each matrix. An error names the first that fails.
    pub fn run(&self, ctx: &Context, routine: Routine, arrays: &mut [&mut Tensor]) -> Result<()> {
        if arrays[0].size() == 0 {
            return Ok(());
        }
        let (decomposition, matrices) = (self.decomposition(routine), count(&self.batch));
        let ([per_task, tasks], thread_scratch_len) =
            (self.tasks(), thread_scratch_bytes(&decomposition));
        let mut scratch = ctx
            .scratch::<u8>(thread_scratch_len.saturating_mul(ctx.pool().participants(tasks)))
            .map_err(|error| error.allocating("a decomposition's workspace"))?;
        let floats =
            arrays.iter_mut().map(|it| bytemuck::cast_slice_mut::<_, f64>(it.fresh_bytes()));
        let arrays: SmallVec<[_; 4]> =
            floats.map(|it| (it.len() / matrices, SharedSlice::new(it))).collect();
        // Matrices that fill the threads leave none for their products.
        let threads = ctx.pool().threads().div_ceil(ctx.pool().participants(tasks));
        ctx.run_with(tasks, &mut scratch, thread_scratch_len, |task, workspace| {
            engine::serving(ctx, threads, || {
                (task * per_task..matrices.min((task + 1) * per_task)).try_for_each(|number| {
                    let own = std::array::from_fn(|index| match arrays.get(index) {
                        // SAFETY: each matrix belongs to one task.
                        Some(&(len, all)) => unsafe { all.slice(number * len..(number + 1) * len) },
                        None => &mut [],
                    });
                    decomposition.run(own, workspace).map_err(|reason| self.failure(number, reason))
                })
            })
        })
    }

    /// No less than [`Self::run`] is charged.
    pub fn scratch_bytes(&self, ctx: &Context, routine: Routine) -> u64 {
        if count(&self.shape(&[self.rows, self.cols])) == 0 {
            return 0;
        }
        let participants = ctx.pool().participants(self.tasks()[1]);
        let own = footprint(
            thread_scratch_bytes(&self.decomposition(routine)).saturating_mul(participants),
        );
        let threads = ctx.pool().threads().div_ceil(participants);
        let products = engine::most_scratch(self.rows.max(self.cols), threads);
        (own as u64).saturating_add(products * participants as u64)
    }

    fn decomposition(&self, routine: Routine) -> Decomposition {
        let Self { rows, cols, dtype, .. } = *self;
        Decomposition { routine, rows, cols, is_complex: dtype.is_complex() }
    }

    /// The matrices in a task, and the number of tasks.
    fn tasks(&self) -> [usize; 2] {
        let work = count(&[self.rows, self.cols, self.side()]).saturating_add(FIXED_WORK);
        let per_task = TASK_WORK.div_ceil(work);
        [per_task, count(&self.batch).div_ceil(per_task)]
    }

    #[cold]
    fn failure(&self, number: usize, reason: Breakdown) -> Error {
        let strides = Layout::row_major(&self.batch).strides;
        let index = |(&len, stride): (&usize, isize)| number / stride as usize % len;
        let place: Vec<_> = self.batch.iter().zip(strides).map(index).collect();
        let (rows, cols, batch) = (self.rows, self.cols, &self.batch);
        let message = match place.is_empty() {
            true => format!("the {rows} by {cols} matrix {reason}"),
            false => {
                format!("the {rows} by {cols} matrix at {place:?} of a batch of {batch:?} {reason}")
            }
        };
        ErrorKind::Linalg { message, reason, place }.into()
    }
}

/// Every thread's workspace is aligned alike, so that no result depends on which has a matrix.
fn thread_scratch_bytes(decomposition: &Decomposition) -> usize {
    decomposition.workspace_bytes().div_ceil(256).saturating_mul(256)
}
