//! How a product is computed and cut into parts. It depends on shapes, strides and dtypes alone.

use tensorscope_kernels::gemm::{Gemm, Matrix};

use super::blocked::Blocked;
use super::small::Small;
use super::vector::MatrixVector;

/// Multiplications that repay a task of their own, at the speed of the tiled kernel.
const TASK_COST: usize = 1 << 21;

/// The most multiplications in a task of small products, whose kernels do not look for a stop.
const LONGEST_SMALL_TASK: usize = 1 << 25;

/// How many times slower a multiplication is when its operand is read only once.
const STREAMING_COST: usize = 16;

/// Tasks for each thread, so that a thread that starts late or runs slowly delays little.
const TASKS_PER_THREAD: usize = 4;

/// The kernel that a product uses.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    Small(Small),
    MatrixVector(MatrixVector),
    Blocked(Blocked),
}

/// The plan for each product of a batch. A *part* is a rectangle of one result, summed over the
/// whole depth by one thread. How the depth is cut never depends on the number of threads, so
/// neither does any value.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub method: Method,
    /// Whether the transposed product is computed, into a transposed view of the result.
    pub transposes: bool,
    /// The rows and columns of a full part.
    pub part: [usize; 2],
    /// The parts down and across one result.
    pub grid: [usize; 2],
    /// The consecutive parts, of one product or several, that make a task.
    pub parts_per_task: usize,
}

impl Plan {
    /// Plans `count` products like this one, which has no empty matrix.
    pub fn new(gemm: Gemm, matrices: &[Matrix; 3], count: usize, threads: usize) -> Self {
        let [left, right, out] = matrices;
        let is_vector = (out.rows == 1 || out.cols == 1) && left.cols > 1;
        let (small, transposes) = match Small::new(gemm, matrices) {
            Some(small) => (Some(small), false),
            None if is_vector && out.cols > 1 => (Small::new(gemm, &transposed(matrices)), true),
            None => (None, !is_vector && Blocked::prefers_transposed(left, right)),
        };
        let matrices = &if transposes { transposed(matrices) } else { *matrices };
        let [left, _, out] = matrices;

        let sides = (out.rows * out.cols).saturating_add(STREAMING_COST * (out.rows + out.cols));
        let cost =
            sides.saturating_mul(left.cols).saturating_add(STREAMING_COST * out.rows * out.cols);
        let cost = cost.saturating_mul(count);
        let tasks = match cost / TASK_COST {
            worthwhile if threads == 1 || worthwhile < threads => worthwhile.clamp(1, threads),
            worthwhile => (worthwhile / threads).min(TASKS_PER_THREAD) * threads,
        };
        let tasks = if small.is_some() { tasks.max(cost / LONGEST_SMALL_TASK) } else { tasks };
        let parts = tasks.div_ceil(count);
        let (method, part) = if let Some(method) = small {
            (Method::Small(method), method.part(out, parts))
        } else if is_vector {
            let method = MatrixVector::new(gemm, matrices, parts.min(threads));
            (Method::MatrixVector(method), [method.rows, 1])
        } else {
            let method = Blocked::new(gemm, matrices, parts);
            (Method::Blocked(method), [method.rows, method.cols])
        };
        let grid = [out.rows.div_ceil(part[0]), out.cols.div_ceil(part[1])];
        let parts = grid[0] * grid[1] * count;
        let parts_per_task = if tasks == 1 { parts } else { (parts / (2 * tasks)).max(1) };
        Self { method, transposes, part, grid, parts_per_task }
    }

    /// The bytes of workspace that each thread needs.
    pub fn workspace(&self) -> usize {
        match &self.method {
            Method::Small(method) => method.workspace.bytes(),
            Method::MatrixVector(method) => method.workspace.bytes(),
            Method::Blocked(method) => method.workspace.bytes(),
        }
    }
}

/// The operands and result of the transposed product.
pub fn transposed([left, right, out]: &[Matrix; 3]) -> [Matrix; 3] {
    [right.transposed(), left.transposed(), out.transposed()]
}

/// The least multiple of `unit` that cuts `len` into at most `count` pieces.
pub fn even_step(len: usize, count: usize, unit: usize) -> usize {
    len.div_ceil(count).next_multiple_of(unit)
}

/// The bytes of workspace for blocks of the left operand, the right operand and the result.
/// A matrix that the kernels use where it lies has none.
#[derive(Clone, Copy, Debug)]
pub struct Workspace([usize; 3]);

impl Workspace {
    /// Room for these numbers of accumulator elements, each region on its own cache lines.
    pub fn new(gemm: Gemm, elements: [usize; 3]) -> Self {
        Self(elements.map(|count| (count * gemm.accumulator().size()).next_multiple_of(64)))
    }

    fn bytes(self) -> usize {
        self.0.iter().sum()
    }

    /// Where each region starts, if there is one.
    pub fn regions(self, start: *mut u8) -> [Option<*mut u8>; 3] {
        let [left, right, out] = self.0;
        let region = |offset: usize, bytes: usize| (bytes > 0).then(|| start.wrapping_add(offset));
        [region(0, left), region(left, right), region(left + right, out)]
    }
}
