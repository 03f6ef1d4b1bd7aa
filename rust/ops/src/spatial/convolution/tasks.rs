//! A convolution as work for the engine's split, which both algorithms share.
//!
//! An item is a *source*: one block of pixels in one group of channels, all of whose outputs need
//! the same inputs. A depthwise convolution takes several channels as a group. The columns are
//! its output channels.

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::gemm::{Epilogue, Panels};

use super::filter::{Filter, FilterShape};
use super::geometry::{AXES, ConvolutionAxis, Grid, volume};
use super::stage::BlockInputs;
use crate::product::split::{Split, SplitSide, Work, even_step};

/// About the most channels of a depthwise convolution that are staged together.
const DEPTHWISE_CHANNELS: usize = 192;
/// Each region of a thread's scratch starts on a cache line.
pub(super) const LINE: usize = 64;

/// One convolution, or one phase of a transposed one. It is *valid* if the inputs of its axes are
/// those of `x`, and its outputs lie in a result that no other job is writing.
pub(super) struct ConvolutionJob<'a> {
    /// For bytes, it has been prepared for the kernels.
    pub x: &'a Tensor,
    /// What padding repeats, unless that is zeros.
    pub padding: Option<&'a [u8]>,
    pub filter: &'a Filter,
    pub axes: [ConvolutionAxis; AXES],
    /// For the first output. A pixel's row number is its offset from that one, in elements.
    pub epilogue: Epilogue,
    /// From one output to the next, in elements.
    pub output_steps: [isize; AXES],
}

/// Some output channels of a block.
pub(super) struct Task<'a> {
    pub source: BlockInputs<'a>,
    pub panels: Panels,
    /// For the first of those channels.
    pub epilogue: Epilogue,
    /// The panel that this thread will probably start with next.
    pub next_panel: *const u8,
    /// Whether this thread's last task had the same source, and left its scratch ready.
    pub is_prepared: bool,
}

/// The staged input channels and the output channels of a group.
pub(super) fn group_channels(filter: &FilterShape) -> [usize; 2] {
    match filter.is_depthwise() {
        true => {
            let (all, width) = (filter.groups, filter.gemm.panel_width());
            [even_step(all, all.div_ceil(DEPTHWISE_CHANNELS), width).min(all); 2]
        }
        false => [filter.stage_channels(), filter.outputs],
    }
}

/// What a convolution costs, as the split counts.
pub(super) fn cost(filter: &FilterShape, axes: &[ConvolutionAxis; AXES]) -> usize {
    let pixel_taps = volume(axes.iter().flat_map(|axis| [axis.output, axis.taps]));
    // A depthwise tap, which needs a load of its own, takes about as long as eight others.
    let depth = (filter.gemm.row_bytes(filter.inputs) / 4).max(8);
    volume([pixel_taps, depth, filter.output_channels()])
}

/// The blocks of a job, and the scratch for them.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockDivision {
    grid: Grid,
    /// The output channels that are computed together.
    unit: usize,
    pub split: Split,
    /// What each thread needs for its tasks, after a line that names the source it has prepared.
    workspace: usize,
}

impl BlockDivision {
    pub fn new(
        filter: &FilterShape,
        axes: &[ConvolutionAxis; AXES],
        grid: Grid,
        [unit, workspace, threads]: [usize; 3],
    ) -> Self {
        Self { grid, unit, split: split(filter, axes, grid, unit, threads), workspace }
    }

    fn thread_scratch_bytes(&self) -> usize {
        self.workspace.div_ceil(LINE).saturating_add(1).saturating_mul(LINE)
    }

    pub fn scratch_len(&self) -> usize {
        self.split.participants.saturating_mul(self.thread_scratch_bytes())
    }

    /// Calls `work` for each task of a job that is no larger than the planned one, with the
    /// thread's workspace.
    pub fn run(
        &self,
        ctx: &Context,
        job: &ConvolutionJob,
        scratch: &mut [u8],
        work: &(dyn Fn(Task, &mut [u8]) -> Result<()> + Sync),
    ) -> Result<()> {
        let (filter, grid) =
            (job.filter.shape(), Grid { whole: job.axes.map(|axis| axis.output), ..self.grid });
        let split = split(filter, &job.axes, grid, self.unit, self.split.participants);
        let ([inputs, outputs], all) = (group_channels(filter), filter.output_channels());
        let (groups, width) = (all.div_ceil(outputs), filter.gemm.panel_width());
        let scratch = &mut scratch[..split.participants * self.thread_scratch_bytes()];
        scratch
            .chunks_exact_mut(self.thread_scratch_bytes())
            .for_each(|thread_scratch| thread_scratch[..LINE].fill(0xff));
        split.run(ctx, scratch, |part, thread_scratch| {
            let (prepared, workspace) = thread_scratch.split_at_mut(LINE);
            let prepared = &mut bytemuck::cast_slice_mut::<u8, usize>(prepared)[0];
            for source in part.items {
                ctx.check_stop()?;
                let (block, group) = (grid.block(source / groups), source % groups);
                let (first, end) =
                    (group * outputs + part.cols.start, all.min(group * outputs + part.cols.end));
                let channels = group * inputs..job.x.shape()[1].min((group + 1) * inputs);
                let ConvolutionJob { x, padding, ref axes, .. } = *job;
                let task = Task {
                    source: BlockInputs {
                        x,
                        padding,
                        filter,
                        axes,
                        block,
                        channels,
                        whole_panels: filter.is_depthwise(),
                    },
                    panels: job.filter.panels(first).columns(0..end - first, width),
                    epilogue: job.epilogue.starting_at(0, first),
                    next_panel: job.filter.panels(end % all).origin,
                    is_prepared: std::mem::replace(prepared, source) == source,
                };
                work(task, workspace)?;
            }
            Ok(())
        })
    }
}

fn split(
    filter: &FilterShape,
    axes: &[ConvolutionAxis; AXES],
    grid: Grid,
    unit: usize,
    threads: usize,
) -> Split {
    let len = group_channels(filter)[1];
    let cols = if filter.is_depthwise() { SplitSide::whole(len) } else { SplitSide { len, unit } };
    let items = volume([grid.len(), filter.output_channels().div_ceil(len)]);
    Split::new(
        &Work {
            cost: cost(filter, axes),
            items,
            rows: SplitSide::whole(1),
            cols,
            preferred_cols: 1,
        },
        threads,
    )
}
