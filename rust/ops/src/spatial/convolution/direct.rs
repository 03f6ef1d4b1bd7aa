//! The algorithm for any convolution: a product whose rows are the windows, read where they lie.

use std::array;

use tensorscope_base::{Progress, Result};
use tensorscope_core::Context;
use tensorscope_kernels::gemm::{Left, LeftRows, Panels, Row, RowSegment, pieces};
use tensorscope_kernels::spatial::convolve_depthwise;

use super::filter::FilterShape;
use super::geometry::{AXES, ConvolutionAxis, Extent, Grid, largest_extent, offset, volume, walk};
use super::stage::{BlockInputs, Windows, stage_bytes};
use super::tasks::{BlockDivision, ConvolutionJob, LINE, Task, cost, group_channels};
use crate::product::split::tasks_for;

/// A block's inputs share the second-level cache with the panels that pass over them.
const STAGE_BYTES: usize = 192 << 10;
/// The whole filter is read for each block, so one of few pixels may take more.
const SMALL_BLOCK: (usize, usize) = (64, 1 << 20);
/// Blocks are not cut below the first figure to make tasks, and never exceed the second.
const PIXELS: (usize, usize) = (96, 1024);
/// The bytes of the panels that every pixel passes over before the next ones are begun. The next
/// ones are fetched meanwhile, so the second-level cache holds twice this, and the pixels.
const IN_CACHE_BYTES: usize = 64 << 10;

/// A plan, whose workspace is a table of pixels, a table of taps and a stage.
#[derive(Clone, Copy, Debug)]
pub(super) struct Direct {
    pub division: BlockDivision,
    pixel_bytes: usize,
    tap_bytes: usize,
}

impl Direct {
    pub fn new(filter: &FilterShape, axes: &[ConvolutionAxis; AXES], threads: usize) -> Self {
        let (whole, wanted) =
            (axes.map(|axis| axis.output), tasks_for(cost(filter, axes), threads));
        let stage = |extent| stage_bytes(filter, axes, extent, group_channels(filter)[0]);
        let most_pixels = (volume(whole) / wanted).clamp(PIXELS.0, PIXELS.1);
        let extent = largest_extent(whole, |extent| {
            let room = if volume(extent) <= SMALL_BLOCK.0 { SMALL_BLOCK.1 } else { STAGE_BYTES };
            volume(extent) <= most_pixels && stage(extent) <= room
        });
        let table =
            |entries: usize, size: usize| entries.div_ceil(LINE / size).saturating_mul(LINE);
        let pixel_bytes = table(volume(extent), size_of::<Row>());
        let tap_bytes = table(volume(axes.map(|axis| axis.taps)), size_of::<RowSegment>());
        let workspace = stage(extent).saturating_add(pixel_bytes).saturating_add(tap_bytes);
        let (grid, unit) = (Grid { whole, extent }, filter.gemm.tile_width());
        let division = BlockDivision::new(filter, axes, grid, [unit, workspace, threads]);
        Self { division, pixel_bytes, tap_bytes }
    }

    /// # Safety
    /// The job must be [valid](ConvolutionJob), and no larger than the planned one.
    pub unsafe fn run(
        &self,
        ctx: &Context,
        job: &ConvolutionJob,
        scratch: &mut [u8],
    ) -> Result<()> {
        self.division.run(ctx, job, scratch, &|task, workspace| {
            let progress = ctx.progress();
            // Staging costs a depthwise convolution about half as much as its arithmetic.
            let inner = task.source.inner_block().filter(|_| job.filter.shape().is_depthwise());
            let whole = task.source.block;
            inner
                .into_iter()
                .flat_map(|it| whole.around(it))
                .chain([inner.unwrap_or(whole)])
                .try_for_each(|block| {
                    let task =
                        Task { source: BlockInputs { block, ..task.source.clone() }, ..task };
                    // SAFETY: the caller vouches for the job, and the division gives each task out
                    // once.
                    unsafe { self.compute(job, &task, workspace, &progress) }
                })
        })
    }

    /// # Safety
    /// As for [`Self::run`], and the task must be this thread's alone.
    unsafe fn compute(
        &self,
        job: &ConvolutionJob,
        task: &Task,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let (pixels, rest) = workspace.split_at_mut(self.pixel_bytes);
        let (taps, stage) = rest.split_at_mut(self.tap_bytes);
        let (filter, block) = (job.filter.shape(), task.source.block);
        let pixels = &mut bytemuck::cast_slice_mut(pixels)[..volume(block.extent)];
        if !task.is_prepared {
            // SAFETY: a valid job's axes are those of its input.
            unsafe { task.source.copy(stage, progress) }?;
        }
        let windows = task.source.windows(stage);
        let (gemm, size) = (filter.gemm, filter.stage_dtype().size() as isize);
        let (start, mut slots) = (offset(block.first, job.output_steps), pixels.iter_mut());
        walk(block.extent, [windows.output_steps, job.output_steps], |[input, output]| {
            *slots.next().expect("one for each pixel") =
                Row { input: input * size, output: start + output };
        });
        let (left, all) =
            (left_operand(job, &windows, pixels, bytemuck::cast_slice_mut(taps)), task.panels);
        // SAFETY: the source has every window of the block, the panels exist, and no other task
        // has these channels of these pixels.
        unsafe {
            if filter.is_depthwise() {
                return convolve_depthwise(gemm, &left, &all, &task.epilogue, progress);
            }
            let width = gemm.panel_width();
            let in_cache = (IN_CACHE_BYTES / all.stride.max(1)).max(1) * width;
            for cols in pieces(all.cols, in_cache.next_multiple_of(gemm.tile_width())) {
                let following = all.origin.wrapping_add(cols.end / width * all.stride);
                let next = if cols.end < all.cols { following } else { task.next_panel };
                let panels =
                    Panels { upcoming: (next, all.stride), ..all.columns(cols.clone(), width) };
                gemm.multiply(&left, &panels, &task.epilogue.starting_at(0, cols.start), progress)?;
            }
        }
        Ok(())
    }
}

/// The windows of some pixels as a left operand, whose runs are listed in `table`.
fn left_operand<'a>(
    job: &ConvolutionJob,
    windows: &Windows,
    pixels: &'a [Row],
    table: &'a mut [RowSegment],
) -> Left<'a> {
    let filter = job.filter.shape();
    let mut window: Extent = [1; AXES];
    window[AXES - filter.window.len()..].copy_from_slice(&filter.window);
    let tap_bytes = filter.packed().run_bytes();
    let strides =
        array::from_fn(|axis| (volume(window[axis + 1..].iter().copied()) * tap_bytes) as isize);
    let start = offset(job.axes.map(|axis| axis.filter.0), strides);
    let steps: [isize; AXES] =
        array::from_fn(|axis| job.axes[axis].filter.1.wrapping_mul(strides[axis]));
    let (mut counts, last) = (job.axes.map(|axis| axis.taps), AXES - 1);
    let mut depth = filter.inputs.next_multiple_of(filter.gemm.depth_unit());
    // Taps that are adjacent in both operands make one run, which matters for the three of a photo.
    // Whether they are depends on the block, and so on the number of threads. No value may.
    let may_merge =
        job.axes[last].dilation == 1 && steps[last] == tap_bytes as isize && !filter.is_depthwise();
    let mut together = if may_merge { counts[last] } else { 1 };
    if may_merge && windows.tap_steps[last] == filter.stage_channels() as isize {
        depth *= std::mem::replace(&mut counts[last], 1);
        together = 1;
    }
    let (mut len, size) = (0, filter.stage_dtype().size() as isize);
    walk(counts, [windows.tap_steps, steps], |[input, weights]| {
        table[len] = RowSegment { input: input * size, weights: start + weights };
        len += 1;
    });
    Left {
        origin: windows.origin,
        rows: LeftRows::Listed(pixels),
        runs: &table[..len],
        depth,
        together,
    }
}
