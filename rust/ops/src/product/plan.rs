//! How a product is computed: its method, its cut into slabs and tasks, and its scratch.

use tensorscope_kernels::gemm::{ByteProduct, Encoding, Gemm, Matrix};

use super::small::SmallProducts;
use super::split::{Split, THREAD_COST, Work, even_step};
use super::tiled::Tiled;
use super::vector::MatrixVector;

/// What reading or writing four bytes of memory once costs.
const STREAMING_COST: usize = 16;

/// With fewer useful cells than this, a deep product is cut into slabs. It is a constant, so that
/// no value depends on the number of threads.
const ENOUGH_CELLS: usize = 128;

/// The bytes of shared panels for each thread.
const SHARED_BYTES: usize = 768 << 10;

/// Each region of scratch starts on a cache line.
pub const LINE: usize = 64;

/// All that planning knows of `count` like products. Only the depth may be empty.
#[derive(Clone, Copy, Debug)]
pub struct Problem {
    pub gemm: Gemm,
    /// The first product's operands and result. Of a packed operand, only the sides count.
    pub matrices: [Matrix; 3],
    pub count: usize,
    pub is_packed: bool,
    /// Whether the epilogue does more than write the sums.
    pub has_steps: bool,
}

impl Problem {
    /// The same products with their results transposed.
    pub fn transposed(&self) -> Self {
        Self { matrices: transposed(&self.matrices), ..*self }
    }

    fn cost(&self) -> usize {
        let (gemm, [left, _, out]) = (self.gemm, &self.matrices);
        let (size, depth) = (out.rows * out.cols, left.cols);
        let multiplications = size.saturating_mul(depth);
        let is_wide = gemm.tile_width() * gemm.accumulator().size() >= 256;
        let arithmetic = match gemm.encoding() {
            // With narrower vectors than AVX-512's, bytes take as long as its floats.
            Encoding::Bytes(by) | Encoding::BlocksByBytes(_, by)
                if by != ByteProduct::Pairs && is_wide =>
            {
                multiplications / 3
            }
            _ => multiplications.saturating_mul(gemm.accumulator().size() / 4),
        };
        let words = [(out.rows, gemm.row_bytes(depth)), (out.cols, gemm.column_bytes(depth))]
            .map(|(count, bytes)| count.saturating_mul(bytes) / 4);
        let words = words.into_iter().fold(size, usize::saturating_add);
        arithmetic.saturating_add(words.saturating_mul(STREAMING_COST)).saturating_mul(self.count)
    }
}

/// The operands and result of the transposed product.
pub fn transposed([left, right, out]: &[Matrix; 3]) -> [Matrix; 3] {
    [right.transposed(), left.transposed(), out.transposed()]
}

/// The kernels that a product uses.
#[derive(Clone, Copy, Debug)]
pub enum ProductMethod {
    Small(SmallProducts),
    MatrixVector(MatrixVector),
    Tiled(Tiled),
}

/// Rounds in which all threads first pack some depth of the right operands together, and then
/// multiply by it. That saves packing the same columns for each cut across the rows.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    /// The depth of one.
    pub depth: usize,
    /// The bytes of one item's panels.
    pub item_bytes: usize,
}

/// The plan for a batch. The depth of each product is cut into *slabs*, which are computed apart
/// and then added up. An item of the split is one slab of one product.
#[derive(Clone, Copy, Debug)]
pub struct ProductPlan {
    pub method: ProductMethod,
    /// Whether the transposed product is computed, into a transposed view of the result.
    pub transposes: bool,
    pub slabs: usize,
    pub slab_depth: usize,
    pub split: Split,
    pub rounds: Option<Rounds>,
    /// The scratch for the sums of each item, if they are not written to the result; for the
    /// shared panels; and for the threads' own workspaces.
    pub regions: [usize; 3],
}

impl ProductPlan {
    #[inline]
    pub fn new(problem: &Problem, threads: usize) -> Self {
        let (method, transposes) = choose_method(problem);
        let problem = &if transposes { problem.transposed() } else { *problem };
        let (cost, depth) = (problem.cost(), problem.matrices[0].cols);
        let work = |method: &ProductMethod| match method {
            ProductMethod::Small(method) => method.work(problem, cost),
            ProductMethod::MatrixVector(method) => method.work(problem, cost),
            ProductMethod::Tiled(method) => method.work(problem, cost),
        };
        let work = work(&method);
        let (mut slabs, mut slab_depth) = (1, depth);
        if cost >= 2 * THREAD_COST {
            let wanted = slabs_wanted(&method, &work, depth);
            slab_depth = even_step(depth, wanted, problem.gemm.depth_unit().max(16));
            slabs = depth.div_ceil(slab_depth).max(1);
        }
        let items = problem.count * slabs;
        let split = Split::new(&Work { items, ..work }, threads);
        let mut plan =
            Self { method, transposes, slabs, slab_depth, split, rounds: None, regions: [0; 3] };

        let mut keeps_sums = slabs > 1;
        let thread_scratch_bytes = match &mut plan.method {
            ProductMethod::Small(method) => method.workspace.bytes(),
            ProductMethod::MatrixVector(method) => method.workspace.bytes(),
            ProductMethod::Tiled(method) => {
                if keeps_sums {
                    *method = Tiled::new(problem, slab_depth, true);
                }
                if method.prepares
                    && split.cuts_rows()
                    && repeats_much(method, &split, &work, items)
                {
                    let rounds = Rounds::new(
                        problem,
                        method,
                        slab_depth.min(depth),
                        [items, split.participants],
                    );
                    keeps_sums |= rounds.depth < depth && !Tiled::result_holds_sums(problem);
                    *method =
                        Tiled::new(problem, slab_depth.min(depth), keeps_sums).prepared_by_all();
                    (plan.rounds, plan.regions[1]) = (Some(rounds), items * rounds.item_bytes);
                }
                method.workspace(problem.gemm).bytes()
            }
        };
        if keeps_sums {
            let [.., out] = &problem.matrices;
            let bytes =
                (items * out.rows * out.cols).saturating_mul(problem.gemm.accumulator().size());
            plan.regions[0] = bytes.div_ceil(LINE).saturating_mul(LINE);
        }
        plan.regions[2] = split.participants * thread_scratch_bytes;
        plan
    }

    pub fn scratch_len(&self) -> usize {
        self.regions.into_iter().fold(0, usize::saturating_add)
    }
}

/// The method, and whether it is for the transposed product.
#[inline]
fn choose_method(problem: &Problem) -> (ProductMethod, bool) {
    let [left, right, out] = &problem.matrices;
    let tiled = |problem: &Problem| ProductMethod::Tiled(Tiled::new(problem, left.cols, false));
    if problem.is_packed || left.cols == 0 {
        return (tiled(problem), false);
    }
    let small = |problem: &Problem| SmallProducts::new(problem).map(ProductMethod::Small);
    let vector = |problem: &Problem| ProductMethod::MatrixVector(MatrixVector::new(problem));
    let is_vector = (out.rows == 1 || out.cols == 1) && left.cols > 1;
    if let Some(small) = small(problem) {
        (small, false)
    } else if is_vector && out.cols > 1 {
        let problem = &problem.transposed();
        (small(problem).unwrap_or_else(|| vector(problem)), true)
    } else if is_vector {
        (vector(problem), false)
    } else if right.is_column_major() && left.rows <= 64 && left.rows < left.cols.min(right.cols) {
        // For a few queries and a transposed corpus, transposing the result costs less than
        // packing the corpus would.
        (tiled(&problem.transposed()), true)
    } else {
        (tiled(problem), false)
    }
}

/// Depth is cut only where the cells that are worth a task would leave many threads idle.
fn slabs_wanted(method: &ProductMethod, work: &Work, depth: usize) -> usize {
    let least_depth = match method {
        ProductMethod::Small(_) => return 1,
        ProductMethod::MatrixVector(method) => method.least_slab(),
        ProductMethod::Tiled(_) => Tiled::LEAST_SLAB,
    };
    let sides = [work.cols.units().div_ceil(work.preferred_cols), work.rows.units()];
    let cells = sides.into_iter().fold(work.items, usize::saturating_mul);
    ((work.cost / THREAD_COST).min(ENOUGH_CELLS) / cells).min(depth / least_depth).max(1)
}

/// Whether the tasks would pack over twice what one thread does.
fn repeats_much(method: &Tiled, split: &Split, work: &Work, items: usize) -> bool {
    let parts = (0..split.tasks).flat_map(|task| split.parts(task));
    let packed = parts.map(|it| it.items.len() * method.packed_lines(it.rows.len(), it.cols.len()));
    packed.sum::<usize>() > 2 * items * method.packed_lines(work.rows.len, work.cols.len)
}

impl Rounds {
    fn new(
        problem: &Problem,
        method: &Tiled,
        depth: usize,
        [items, participants]: [usize; 2],
    ) -> Self {
        let (gemm, [.., out]) = (problem.gemm, &problem.matrices);
        let item_bytes =
            |depth| out.cols.div_ceil(gemm.panel_width()) * gemm.workspace_stride(depth);
        let blocks = participants * SHARED_BYTES / (items * item_bytes(method.depth)).max(1);
        let depth = depth.min(blocks.max(1) * method.depth).max(1);
        Self { depth, item_bytes: item_bytes(depth) }
    }
}

/// The bytes of a thread's workspace for blocks of the left operand, the right operand and the
/// sums. A matrix that the kernels use where it lies has none.
#[derive(Clone, Copy, Debug)]
pub struct WorkspaceSizes([usize; 3]);

impl WorkspaceSizes {
    /// Room for these numbers of accumulator elements, each region on its own cache lines.
    pub fn new(gemm: Gemm, elements: [usize; 3]) -> Self {
        Self(elements.map(|count| (count * gemm.accumulator().size()).next_multiple_of(LINE)))
    }

    fn bytes(self) -> usize {
        self.0.iter().sum()
    }

    /// Where each region starts, if there is one.
    pub fn regions(self, workspace: &mut [u8]) -> [Option<*mut u8>; 3] {
        let ([left, right, sums], start) = (self.0, workspace[..self.bytes()].as_mut_ptr());
        let region = |offset: usize, bytes: usize| (bytes > 0).then(|| start.wrapping_add(offset));
        [region(0, left), region(left, right), region(left + right, sums)]
    }
}
