//! The plan for 3x3 windows at stride 1, which Winograd's algorithm computes with a quarter of the
//! multiplications.

use std::array;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tensorscope_base::{DType, Progress, Result};
use tensorscope_core::Context;
use tensorscope_kernels::gemm::pieces;
use tensorscope_kernels::spatial::winograd::{CHUNK, MOST_PATCHES, Patch, SIDE, WinogradWorkspace};

use super::filter::FilterShape;
use super::geometry::{
    AXES, ConvolutionAxis, Extent, Grid, PixelBlock, largest_extent, offset, unravel, volume,
};
use super::stage::{BlockInputs, stage_bytes};
use super::tasks::{BlockDivision, ConvolutionJob, LINE, Task};

/// With fewer channels, the transforms cost more than they save.
const CHANNELS: std::ops::RangeInclusive<usize> = 16..=2048;
/// Patches times input channels in a block: about as much as the second-level cache holds.
const BLOCK_INPUTS: usize = 4096;
/// Each block transforms the whole filter, which takes as long as three patches do.
const LEAST_PATCHES: usize = 16;
/// The outputs of a patch along each axis.
const PATCH: Extent = [1, 1, SIDE, SIDE];

/// A plan, whose workspace is a stage for one chunk of channels and the kernels' own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Winograd {
    pub division: BlockDivision,
    stage_bytes: usize,
}

/// The patches that cover so many outputs.
fn patches(outputs: Extent) -> Extent {
    array::from_fn(|axis| outputs[axis].div_ceil(PATCH[axis]))
}

/// The outputs of so many patches.
fn outputs(patches: Extent) -> Extent {
    array::from_fn(|axis| patches[axis] * PATCH[axis])
}

impl Winograd {
    /// A plan, if the algorithm applies and is the quicker.
    pub fn new(
        filter: &FilterShape,
        axes: &[ConvolutionAxis; AXES],
        threads: usize,
    ) -> Option<Self> {
        let (whole, gemm) = (axes.map(|axis| axis.output), filter.gemm);
        let is_dense =
            |axis: &ConvolutionAxis| (axis.taps, axis.stride, axis.dilation) == (3, 1, 1);
        let applies = gemm.accumulator() == DType::Float32
            && !filter.transposed
            && axes[1].taps == 1
            && axes[2..].iter().all(is_dense)
            && CHANNELS.contains(&filter.inputs)
            && filter.outputs >= *CHANNELS.start();
        // A patch takes as long as six pixels of direct convolution, and four are computed at once.
        if !applies || volume(patches(whole)).max(4).saturating_mul(8) > volume(whole) {
            return None;
        }
        let most = (BLOCK_INPUTS / filter.inputs).clamp(LEAST_PATCHES, MOST_PATCHES);
        let block = largest_extent(patches(whole), |extent| volume(extent) <= most);
        let extent = outputs(block);
        let stage_bytes =
            stage_bytes(filter, axes, extent, CHUNK.min(filter.inputs)).next_multiple_of(LINE);
        let own = WinogradWorkspace::len(gemm, volume(block), filter.inputs) * size_of::<f32>();
        let (grid, unit) = (Grid { whole, extent }, gemm.panel_width());
        let division = BlockDivision::new(filter, axes, grid, [unit, stage_bytes + own, threads]);
        Some(Self { division, stage_bytes })
    }

    /// Returns whether the result stands. It does not if an infinity or a NaN was met.
    ///
    /// # Safety
    /// The job must be [valid](ConvolutionJob), and the planned one.
    pub unsafe fn run(
        &self,
        ctx: &Context,
        job: &ConvolutionJob,
        scratch: &mut [u8],
    ) -> Result<bool> {
        let is_finite = AtomicBool::new(true);
        self.division.run(ctx, job, scratch, &|task, workspace| {
            // SAFETY: the caller vouches for the job, and the division gives each task out once.
            let compute = || unsafe { self.compute(job, task, workspace, &ctx.progress()) };
            if is_finite.load(Relaxed) && !compute()? {
                is_finite.store(false, Relaxed);
            }
            Ok(())
        })?;
        Ok(is_finite.into_inner())
    }

    /// # Safety
    /// As for [`Self::run`], and the task must be this thread's alone.
    unsafe fn compute(
        &self,
        job: &ConvolutionJob,
        task: Task,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<bool> {
        let (stage, memory) = workspace.split_at_mut(self.stage_bytes);
        let memory: &mut [f32] = bytemuck::cast_slice_mut(memory);
        let (block, inputs) = (task.source.block, task.source.channels.clone());
        let (gemm, counts) = (job.filter.shape().gemm, patches(block.extent));
        let corner = |patch: usize| outputs(unravel(patch, counts));
        let mut list = [Patch::default(); MOST_PATCHES];
        let list = &mut list[..volume(counts)];
        for (number, patch) in list.iter_mut().enumerate() {
            let corner = corner(number);
            let output = offset(block.first, job.output_steps) + offset(corner, job.output_steps);
            let extent = [2, 3].map(|axis| SIDE.min(block.extent[axis] - corner[axis]));
            *patch = Patch { output, extent };
        }
        let mut kernels = WinogradWorkspace::new(gemm, list, inputs.len(), memory);
        let unprepared = if task.is_prepared { 0 } else { inputs.len() };
        for (chunk, channels) in pieces(unprepared, CHUNK).enumerate() {
            let source = BlockInputs {
                block: PixelBlock { extent: outputs(counts), ..block },
                channels: inputs.start + channels.start..inputs.start + channels.end,
                whole_panels: true,
                ..task.source
            };
            // SAFETY: a valid job's axes are those of its input, and the channels are the task's.
            unsafe { source.copy(stage, progress) }?;
            let windows = source.windows(stage);
            let strides = [windows.tap_steps[2], windows.tap_steps[3]];
            for patch in 0..volume(counts) {
                let input = windows
                    .origin
                    .cast::<f32>()
                    .wrapping_offset(offset(corner(patch), windows.output_steps));
                // SAFETY: the source has every window of these whole patches, in whole panels.
                unsafe { kernels.load(chunk, patch, input, strides) };
            }
        }
        let (width, strides) = (gemm.panel_width(), [job.output_steps[2], job.output_steps[3]]);
        for channels in pieces(task.panels.cols, width) {
            progress.multiplied(volume(block.extent) * inputs.len() * width)?;
            let panel = task.panels.columns(channels.clone(), width).origin;
            let is_last = channels.end == task.panels.cols;
            let next =
                if is_last { task.next_panel } else { panel.wrapping_add(task.panels.stride) };
            let panels = [panel.cast(), next.cast()];
            let epilogue = task.epilogue.starting_at(0, channels.start);
            // SAFETY: the panel exists, and no other task has these channels of these pixels.
            if !unsafe { kernels.convolve(panels, channels.len(), &epilogue, strides) } {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
