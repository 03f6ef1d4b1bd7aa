//! Takes tiles to and from the kernel, through blocks on the stack where they are strided,
//! broadcast or of another dtype.

use std::iter::zip;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{array, ptr};

use tensorscope_base::{DType, Isa};
use tensorscope_kernels::elementwise::MAX_INPUTS;
use tensorscope_kernels::movement::{self, Plane};

use super::nest::{NestTile, TILE_RANK};
use super::{Computation, ElementwiseJob, ElementwisePlan, OPERANDS};

type Extents = [usize; TILE_RANK];
type TileStrides = [isize; TILE_RANK];

/// Room for all of a task's blocks, within the first-level cache.
#[repr(align(64))]
struct TaskBlocks(#[expect(dead_code, reason = "reached through pointers")] [u8; 24 << 10]);

/// Rows shorter than this are mostly partial cache lines, which cannot be streamed.
const STREAMED_ROW_BYTES: usize = 128;

/// From this length, a call of the kernel for each row costs less than gathering the rows.
const LONG_ROW_BYTES: usize = 512;

/// Computes the tiles with these numbers.
///
/// # Safety
/// No other thread may be computing the same tiles.
pub(super) unsafe fn run(isa: Isa, plan: &ElementwisePlan, tiles: Range<usize>) {
    let mut arena = MaybeUninit::<TaskBlocks>::uninit();
    let mut stage = TileStage::new(isa, plan, arena.as_mut_ptr().cast());
    for tile in plan.nest.tiles(tiles) {
        // SAFETY: the nest's tiles lie inside the operands, and fit the blocks.
        unsafe { stage.compute(&tile) }
    }
    if plan.streams {
        movement::finish_streaming();
    }
}

pub(super) struct TileStage<'a> {
    isa: Isa,
    plan: &'a ElementwisePlan<'a>,
    strides: [TileStrides; OPERANDS],
    blocks: [*mut u8; OPERANDS],
    /// Holds a tile that is both strided and of another dtype, between the two steps.
    spare: *mut u8,
    /// The tile that each input's block holds. A broadcast input is often the same the next time.
    held: [(*const u8, Extents); MAX_INPUTS],
}

impl<'a> TileStage<'a> {
    /// The most elements that a tile of this job may have.
    pub(super) fn capacity(job: &ElementwiseJob, target: DType) -> usize {
        let bytes: usize = Self::widths(job, target).iter().sum();
        1 << (size_of::<TaskBlocks>() / bytes).ilog2()
    }

    /// The element width of each operand's block, and then of the spare one.
    fn widths(job: &ElementwiseJob, target: DType) -> [usize; OPERANDS + 1] {
        let mut widths = [0; OPERANDS + 1];
        widths[0] = if matches!(job.work, Computation::Copy) { 0 } else { job.produces.size() };
        widths[OPERANDS] = if target == job.produces { 0 } else { target.size() };
        for (operand, input) in zip(1.., job.inputs) {
            widths[operand] = input.read_as.size();
            if input.dtype != input.read_as {
                widths[OPERANDS] = widths[OPERANDS].max(input.dtype.size());
            }
        }
        widths
    }

    fn new(isa: Isa, plan: &'a ElementwisePlan, arena: *mut u8) -> Self {
        let capacity = Self::capacity(plan.job, plan.target);
        let widths = Self::widths(plan.job, plan.target);
        let mut free = arena;
        let blocks = array::from_fn(|operand| {
            let block = free;
            free = free.wrapping_add(capacity * widths[operand]);
            block
        });
        let strides = array::from_fn(|operand| plan.nest.strides(operand));
        let held = [(ptr::null(), [0; TILE_RANK]); MAX_INPUTS];
        Self { isa, plan, strides, blocks, spare: free, held }
    }

    unsafe fn compute(&mut self, tile: &NestTile) {
        let ElementwisePlan { job, target, in_place, streams, .. } = *self.plan;
        let is_direct = !streams && job.produces == target && self.is_dense(0, tile);
        // SAFETY: every run holds the tile's elements. The output is an input's very elements, or
        // else apart from it.
        unsafe {
            if let Computation::Copy = job.work {
                if is_direct && !in_place {
                    return self.load(0, tile, tile.starts[0]);
                }
                // Rows that are runs on both sides gain nothing from a block.
                let are_runs = self.strides[0][0] == 1 && self.strides[1][0] == 1;
                if are_runs
                    && !in_place
                    && !streams
                    && [job.inputs[0].dtype, job.produces] == [target; 2]
                {
                    let steps = (self.strides[1], self.strides[0]);
                    return for_each_plane(
                        target,
                        tile.starts[1],
                        tile.starts[0],
                        steps,
                        tile.extents,
                        |from, to, plane| {
                            movement::copy_plane(self.isa, target.size(), from, to, plane);
                        },
                    );
                }
                let copied = self.present(0, tile);
                return self.store(copied, tile);
            }
            // Each input's first run, and the bytes from one run to the next.
            let (mut inputs, mut gaps) = ([ptr::null(); MAX_INPUTS], [0; MAX_INPUTS]);
            let (mut runs, mut len) = (1, tile.extents.iter().product());
            for (input, source) in job.inputs.iter().enumerate() {
                let width = source.read_as.size() as isize;
                (inputs[input], gaps[input]) = if self.has_long_rows(input, tile) {
                    (runs, len) = (tile.extents[1], tile.extents[0]);
                    (tile.starts[input + 1].cast_const(), self.strides[input + 1][1] * width)
                } else {
                    (self.present(input, tile), tile.extents[0] as isize * width)
                };
            }
            let output = if is_direct { tile.starts[0] } else { self.blocks[0] };
            for run in 0..runs {
                let output = output.add(run * len * job.produces.size());
                match job.work {
                    Computation::Kernel(kernel) => kernel(self.isa, &inputs, output, len),
                    Computation::Chain(chain) => chain.run(self.isa, &inputs, output, len),
                    Computation::Copy => unreachable!("it is done"),
                }
                inputs = array::from_fn(|input| inputs[input].wrapping_offset(gaps[input]));
            }
            if !is_direct {
                self.store(output, tile);
            }
        }
    }

    /// Whether an input's tile is rows that the kernel can read where they lie, though they are
    /// apart, as those of a slice of a matrix are. A repeated row is better gathered, and held.
    #[inline]
    fn has_long_rows(&self, input: usize, tile: &NestTile) -> bool {
        let (source, [step, gap, ..]) = (&self.plan.job.inputs[input], self.strides[input + 1]);
        let [len, (2..), 1, 1] = tile.extents else { return false };
        source.dtype == source.read_as
            && step == 1
            && ![0, len as isize].contains(&gap)
            && len * source.dtype.size() >= LONG_ROW_BYTES
    }

    /// Whether an operand's tile is one contiguous run already.
    fn is_dense(&self, operand: usize, tile: &NestTile) -> bool {
        let mut axes = zip(tile.extents, zip(self.strides[operand], dense(tile.extents)));
        axes.all(|(extent, (stride, needed))| extent == 1 || stride == needed)
    }

    /// An input's tile as a contiguous run of the dtype that the kernel takes.
    unsafe fn present(&mut self, input: usize, tile: &NestTile) -> *const u8 {
        let (operand, source) = (input + 1, &self.plan.job.inputs[input]);
        let start = tile.starts[operand].cast_const();
        if source.dtype == source.read_as && self.is_dense(operand, tile) {
            return start;
        }
        if self.held[input] != (start, tile.extents) {
            self.held[input] = (start, tile.extents);
            // SAFETY: the block has room for a tile.
            unsafe { self.load(input, tile, self.blocks[operand]) }
        }
        self.blocks[operand]
    }

    /// Gathers and converts an input's tile into `run`.
    unsafe fn load(&self, input: usize, tile: &NestTile, run: *mut u8) {
        let (operand, source) = (input + 1, &self.plan.job.inputs[input]);
        let (from, to) = (source.dtype, source.read_as);
        let mut start = tile.starts[operand];
        // SAFETY: the tile lies inside the input, and both `run` and the spare block hold it.
        unsafe {
            if !self.is_dense(operand, tile) {
                let gathered = if from == to { run } else { self.spare };
                let steps = (self.strides[operand], dense(tile.extents));
                for_each_plane(
                    from,
                    start,
                    gathered,
                    steps,
                    tile.extents,
                    |source, target, plane| {
                        movement::copy_plane(self.isa, from.size(), source, target, plane);
                    },
                );
                start = gathered;
            }
            if start != run {
                movement::convert(self.isa, from, start, to, run, tile.extents.iter().product());
            }
        }
    }

    /// Converts and scatters a finished run into the target's tile.
    unsafe fn store(&self, mut run: *const u8, tile: &NestTile) {
        let ElementwisePlan { job, target: dtype, streams, .. } = *self.plan;
        let (start, width, len) = (tile.starts[0], dtype.size(), tile.extents.iter().product());
        let is_dense = self.is_dense(0, tile);
        // SAFETY: the tile lies inside the target, and the spare block holds it. The task ends with
        // the fence that streaming needs.
        unsafe {
            if is_dense && !streams {
                return movement::convert(self.isa, job.produces, run, dtype, start, len);
            }
            if job.produces != dtype {
                movement::convert(self.isa, job.produces, run, dtype, self.spare, len);
                run = self.spare;
            }
            if is_dense {
                return movement::stream(run, start, len * width);
            }
            let steps = (dense(tile.extents), self.strides[0]);
            for_each_plane(dtype, run, start, steps, tile.extents, |source, target, plane| {
                let row_bytes = plane.shape[1] * width;
                if !streams || plane.target[1] != 1 || row_bytes < STREAMED_ROW_BYTES {
                    return movement::copy_plane(self.isa, width, source, target, plane);
                }
                for row in 0..plane.shape[0] {
                    let [from, to] = [plane.source[0], plane.target[0]]
                        .map(|stride| (row * width) as isize * stride);
                    movement::stream(source.offset(from), target.offset(to), row_bytes);
                }
            });
        }
    }
}

/// The strides of a tile that is one contiguous run.
fn dense([first, second, third, _]: Extents) -> TileStrides {
    [1, first, first * second, first * second * third].map(|stride| stride as isize)
}

/// Covers a tile with planes, each spanning its innermost axis and the longest of the others.
fn for_each_plane(
    dtype: DType,
    source: *const u8,
    target: *mut u8,
    (from, to): (TileStrides, TileStrides),
    extents: Extents,
    mut copy: impl FnMut(*const u8, *mut u8, Plane),
) {
    let [rows, first, second] = match extents {
        [_, a, b, c] if a >= b.max(c) => [1, 2, 3],
        [_, _, b, c] if b >= c => [2, 1, 3],
        _ => [3, 1, 2],
    };
    let plane = Plane {
        shape: [extents[rows], extents[0]],
        source: [from[rows], from[0]],
        target: [to[rows], to[0]],
    };
    for j in 0..extents[second] as isize {
        for i in 0..extents[first] as isize {
            let bytes =
                |steps: TileStrides| (i * steps[first] + j * steps[second]) * dtype.size() as isize;
            copy(source.wrapping_offset(bytes(from)), target.wrapping_offset(bytes(to)), plane);
        }
    }
}
