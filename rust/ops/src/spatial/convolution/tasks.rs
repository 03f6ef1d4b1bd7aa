//! The division of a convolution among threads, which both algorithms share.

use std::ops::Range;

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::spatial::Epilogue;

use super::filter::{Filter, FilterShape};
use super::geometry::{AXES, Axis, Block, Grid, volume};
use super::stage::Source;

/// The channels of a depthwise convolution that are staged together.
const DEPTHWISE_CHANNELS: usize = 128;
/// The multiplications that repay a task of its own.
const LEAST_WORK: usize = 1 << 20;
/// Enough that a thread which starts late or runs slowly delays the others little.
const TASKS_PER_THREAD: usize = 6;
/// Each region of a thread's scratch starts on a cache line.
pub(super) const LINE: usize = 64;

/// One convolution, or one phase of a transposed one. It is *valid* if the inputs of its axes are
/// those of `x`, and its outputs lie in a result that no other job is writing.
pub(super) struct Job<'a> {
    pub x: &'a Tensor,
    pub filter: &'a Filter,
    pub axes: [Axis; AXES],
    /// For the first channel of the first output.
    pub epilogue: Epilogue,
    /// From one output to the next, in elements.
    pub output_steps: [isize; AXES],
}

/// Some output channels of a block.
pub(super) struct Task<'a> {
    pub source: Source<'a>,
    pub panels: Range<usize>,
    /// How many of the channels in those panels exist.
    pub channels: usize,
    /// For the first of those channels.
    pub epilogue: Epilogue,
    /// The panel that this thread will probably start with next.
    pub next_panel: usize,
    /// Whether this thread's last task had the same source, and left its scratch ready.
    pub is_prepared: bool,
}

/// The input and output channels that make up a *slab*, all of whose outputs need the same inputs
/// to be staged: a group, or some channels of a depthwise convolution.
pub(super) fn slab_channels(filter: &FilterShape) -> [usize; 2] {
    match filter.is_depthwise() {
        true => [filter.groups.min(DEPTHWISE_CHANNELS); 2],
        false => [filter.inputs, filter.outputs],
    }
}

/// How many tasks are worth having.
pub(super) fn wanted_tasks(filter: &FilterShape, axes: &[Axis; AXES], threads: usize) -> usize {
    let pixel_taps = volume(axes.iter().flat_map(|axis| [axis.output, axis.taps]));
    // A depthwise tap, which needs a load of its own, takes about as long as eight others.
    let work = volume([pixel_taps, filter.inputs.max(8), filter.output_channels()]);
    if threads == 1 { 1 } else { (work / LEAST_WORK).clamp(1, threads * TASKS_PER_THREAD) }
}

/// How a job is cut: into blocks, each into slabs, and each of those into shares of its panels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Division {
    grid: Grid,
    slabs: usize,
    /// The panels of a slab, and of a share.
    panels: [usize; 2],
    lanes: usize,
    /// What each thread needs for its tasks, after a line that names the source it has prepared.
    workspace: usize,
}

impl Division {
    /// A share is a multiple of `together` panels, but for the last.
    pub fn new(
        filter: &FilterShape,
        (grid, together): (Grid, usize),
        [wanted, threads]: [usize; 2],
        workspace: usize,
    ) -> Self {
        let outputs = slab_channels(filter)[1];
        let slabs = filter.output_channels().div_ceil(outputs);
        let panels = outputs.div_ceil(filter.convolver().panel_width());
        let sources = volume([grid.len(), slabs]);
        let shares = if filter.is_depthwise() { 1 } else { (wanted / sources).clamp(1, panels) };
        let share = panels.div_ceil(shares).next_multiple_of(together);
        let lanes = volume([sources, panels.div_ceil(share)]).min(wanted).min(threads);
        Self { grid, slabs, panels: [panels, share], lanes, workspace }
    }

    fn lane_bytes(&self) -> usize {
        self.workspace.div_ceil(LINE).saturating_add(1).saturating_mul(LINE)
    }

    pub fn scratch_bytes(&self) -> usize {
        self.lanes.saturating_mul(self.lane_bytes())
    }

    /// Calls `work` for each task of a job that is no larger than the planned one, with the
    /// thread's workspace.
    pub fn run(
        &self,
        ctx: &Context,
        job: &Job,
        scratch: &mut [u8],
        work: &(dyn Fn(Task, &mut [u8]) -> Result<()> + Sync),
    ) -> Result<()> {
        let grid = Grid { whole: job.axes.map(|axis| axis.output), ..self.grid };
        let [panels, share] = self.panels;
        let shares = panels.div_ceil(share);
        let first_panel = |task: usize| task / shares % self.slabs * panels + task % shares * share;
        let scratch = &mut scratch[..self.scratch_bytes()];
        scratch.chunks_exact_mut(self.lane_bytes()).for_each(|lane| lane[..LINE].fill(0xff));
        let tasks = grid.len() * self.slabs * shares;
        ctx.run_with(tasks, scratch, self.lane_bytes(), |number, lane| {
            let (prepared, workspace) = lane.split_at_mut(LINE);
            let (source, first) = (number / shares, number % shares * share);
            let prepared = &mut bytemuck::cast_slice_mut::<u8, usize>(prepared)[0];
            let block = grid.block(source / self.slabs);
            let task = Task {
                next_panel: first_panel(number + self.lanes),
                is_prepared: std::mem::replace(prepared, source) == source,
                ..self.task(job, block, source % self.slabs, first..panels.min(first + share))
            };
            work(task, workspace)
        })
    }

    fn task<'a>(&self, job: &'a Job, block: Block, slab: usize, panels: Range<usize>) -> Task<'a> {
        let filter = job.filter.shape();
        let ([inputs, outputs], convolver) = (slab_channels(filter), filter.convolver());
        let width = convolver.panel_width();
        let first = slab * outputs + panels.start * width;
        let end = (slab * outputs + outputs.min(panels.end * width)).min(filter.output_channels());
        let first_panel = slab * self.panels[0] + panels.start;
        let channels = slab * inputs..job.x.shape()[1].min((slab + 1) * inputs);
        let whole_panels = filter.is_depthwise();
        Task {
            source: Source { x: job.x, filter, axes: &job.axes, block, channels, whole_panels },
            panels: first_panel..first_panel + panels.len(),
            channels: end - first,
            epilogue: job
                .epilogue
                .skip(first, first_panel * width * convolver.accumulator().size()),
            next_panel: 0,
            is_prepared: false,
        }
    }
}
