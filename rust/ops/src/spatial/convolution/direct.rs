//! The algorithm for any convolution: every tap of every window is multiplied.

use std::array;

use tensorscope_base::{Progress, Result};
use tensorscope_core::Context;
use tensorscope_kernels::spatial::{Pixel, Product, Tap};

use super::filter::FilterShape;
use super::geometry::{AXES, Axis, Extent, Grid, largest_extent, offset, volume, walk};
use super::stage::{Windows, stage_bytes};
use super::tasks::{Division, Job, LINE, Task, slab_channels, wanted_tasks};

/// A block's inputs share the second-level cache with the panels that pass over them.
const STAGE_BYTES: usize = 192 << 10;
/// The whole filter is read for each block, so one of few pixels may take more.
const SMALL_BLOCK: (usize, usize) = (64, 1 << 20);
/// Blocks are not cut below the first figure to make tasks, and never exceed the second.
const PIXELS: (usize, usize) = (96, 1024);

/// A plan, whose workspace is a table of pixels, a table of taps and a stage.
#[derive(Clone, Copy, Debug)]
pub(super) struct Direct {
    pub division: Division,
    pixel_bytes: usize,
    tap_bytes: usize,
}

impl Direct {
    pub fn new(filter: &FilterShape, axes: &[Axis; AXES], threads: usize) -> Self {
        let (whole, wanted) = (axes.map(|axis| axis.output), wanted_tasks(filter, axes, threads));
        let stage = |extent| stage_bytes(filter, axes, extent, slab_channels(filter)[0]);
        let most_pixels = (volume(whole) / wanted).clamp(PIXELS.0, PIXELS.1);
        let extent = largest_extent(whole, |extent| {
            let room = if volume(extent) <= SMALL_BLOCK.0 { SMALL_BLOCK.1 } else { STAGE_BYTES };
            volume(extent) <= most_pixels && stage(extent) <= room
        });
        let table =
            |entries: usize, size: usize| entries.div_ceil(LINE / size).saturating_mul(LINE);
        let pixel_bytes = table(volume(extent), size_of::<Pixel>());
        let tap_bytes = table(volume(axes.map(|axis| axis.taps)), size_of::<Tap>());
        let workspace = stage(extent).saturating_add(pixel_bytes).saturating_add(tap_bytes);
        let cut = (Grid { whole, extent }, filter.convolver().panels_per_tile());
        let division = Division::new(filter, cut, [wanted, threads], workspace);
        Self { division, pixel_bytes, tap_bytes }
    }

    /// # Safety
    /// The job must be [valid](Job), and no larger than the planned one.
    pub unsafe fn run(&self, ctx: &Context, job: &Job, scratch: &mut [u8]) -> Result<()> {
        self.division.run(ctx, job, scratch, &|task, workspace| {
            // SAFETY: the caller vouches for the job, and the division gives each task out once.
            unsafe { self.compute(job, &task, workspace, &ctx.progress()) }
        })
    }

    /// # Safety
    /// As for [`Self::run`], and the task must be this thread's alone.
    unsafe fn compute(
        &self,
        job: &Job,
        task: &Task,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let (pixels, rest) = workspace.split_at_mut(self.pixel_bytes);
        let (taps, stage) = rest.split_at_mut(self.tap_bytes);
        let (filter, block) = (job.filter, task.source.block);
        let pixels = &mut bytemuck::cast_slice_mut(pixels)[..volume(block.extent)];
        if !task.is_prepared {
            // SAFETY: a valid job's axes are those of its input.
            unsafe { task.source.copy(stage, progress) }?;
        }
        let windows = task.source.windows(stage);
        let (start, mut slots) = (offset(block.first, job.output_steps), pixels.iter_mut());
        walk(block.extent, [windows.output_steps, job.output_steps], |[input, output]| {
            *slots.next().expect("one for each pixel") = Pixel { input, output: start + output };
        });
        let (taps, depth) = list_taps(job, &windows, bytemuck::cast_slice_mut(taps));
        let product = Product {
            input: windows.origin,
            pixels,
            taps,
            depth: (!filter.shape().is_depthwise()).then_some(depth),
            filter: filter.panel(task.panels.start),
            panel_bytes: filter.panel_bytes(),
            channels: task.channels,
            ahead: filter.panel(task.next_panel),
        };
        // SAFETY: the source has every window of the block, the panels exist, and no other task
        // has these channels of these pixels.
        unsafe { filter.shape().convolver().multiply(&product, &task.epilogue, progress) }
    }
}

/// Lists the runs of a window, and returns them with their length.
fn list_taps<'a>(job: &Job, windows: &Windows, table: &'a mut [Tap]) -> (&'a [Tap], usize) {
    let filter = job.filter.shape();
    let mut window: Extent = [1; AXES];
    window[AXES - filter.window.len()..].copy_from_slice(&filter.window);
    let tap_len = filter.inputs * filter.convolver().panel_width();
    let strides =
        array::from_fn(|axis| (volume(window[axis + 1..].iter().copied()) * tap_len) as isize);
    let start = offset(job.axes.map(|axis| axis.filter.0), strides);
    let steps: [isize; AXES] =
        array::from_fn(|axis| job.axes[axis].filter.1.wrapping_mul(strides[axis]));
    let (mut counts, mut depth, last) = (job.axes.map(|axis| axis.taps), filter.inputs, AXES - 1);
    // Taps that are adjacent in both operands make one run, which matters for the three of a photo.
    let are_adjacent = windows.tap_steps[last] == depth as isize && steps[last] == tap_len as isize;
    if are_adjacent && !filter.is_depthwise() {
        depth *= std::mem::replace(&mut counts[last], 1);
    }
    let mut len = 0;
    walk(counts, [windows.tap_steps, steps], |[input, filter]| {
        table[len] = Tap { input, filter: start + filter };
        len += 1;
    });
    (&table[..len], depth)
}
