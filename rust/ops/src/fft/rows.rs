//! One transform, of every signal along one axis.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor, shape};
use tensorscope_kernels::movement::convert_run;
use tensorscope_numerics::fourier::{FourierSpec, TransformKind};

use crate::movement::copy;

/// The samples that repay a task of their own.
const TASK_SAMPLES: usize = 1 << 14;

/// Transforms signals of `len`, to which they are cut or padded, and multiplies by `scale`. The
/// result has `axis` last in memory.
pub fn along(
    ctx: &Context,
    x: &Tensor,
    axis: usize,
    direction: TransformKind,
    len: usize,
    scale: f64,
) -> Result<Tensor> {
    let complex = x.dtype().to_complex();
    let (takes, gives) = match direction {
        TransformKind::RealForward => (complex.part(), complex),
        TransformKind::RealInverse => (complex, complex.part()),
        _ => (complex, complex),
    };
    ensure!(takes.is_complex() || !x.dtype().is_complex(), "takes real numbers, not {x}");
    let transform = FourierSpec { direction, len, is_double: complex == DType::Complex128 };
    let [taken, given] = transform.lengths();
    let mut layout = x.layout().clone().stepped(axis, 0, taken.min(x.shape()[axis]), 1);
    layout.shape[axis..].rotate_left(1);
    layout.strides[axis..].rotate_left(1);
    let mut shape = Dims::from_slice(&layout.shape);
    shape[x.rank() - 1] = given;
    let mut result = ctx.uninit(gives, &shape)?;
    if result.size() > 0 {
        let signals = x.with_layout(layout)?;
        // A transposing copy reads whole cache lines, and a signal at a time would not.
        let are_crossed = signals.strides()[x.rank() - 1].abs() > 2 && result.size() > given;
        let signals = if are_crossed { copy(ctx, &signals)? } else { signals };
        run(ctx, transform, (&signals, takes), scale, &mut result)?;
    }
    if axis + 1 == x.rank() {
        return Ok(result);
    }
    let mut layout = result.layout().clone();
    layout.shape[axis..].rotate_right(1);
    layout.strides[axis..].rotate_right(1);
    result.with_layout(layout)
}

/// No less than [`along`] is charged beyond its result, for so many signals that are contiguous.
pub fn overhead(ctx: &Context, transform: FourierSpec, signals: usize) -> Result<u64> {
    shape::byte_size(DType::Complex128, &[transform.len])?;
    let (bound, participants) =
        (transform.bound(), ctx.pool().participants(tasks(transform, signals)[1]));
    let workspaces = transform.workspace_bound().saturating_mul(participants as u64);
    Ok(if signals == 0 { 0 } else { bound.saturating_add(footprint(workspaces as usize) as u64) })
}

/// The signals in a task, and the number of tasks.
fn tasks(transform: FourierSpec, signals: usize) -> [usize; 2] {
    let per_task = TASK_SAMPLES.div_ceil(transform.len);
    [per_task, signals.div_ceil(per_task)]
}

/// `signals` are along the last axis, and the transform takes them as `dtype`.
fn run(
    ctx: &Context,
    transform: FourierSpec,
    (signals, dtype): (&Tensor, DType),
    scale: f64,
    result: &mut Tensor,
) -> Result<()> {
    let FourierSpec { direction, len, is_double } = transform;
    let key = (len as u64) << 3 | (direction as u64) << 1 | u64::from(is_double);
    let plan = ctx
        .reused(key, transform.bound(), || transform.plan())
        .map_err(|error| error.allocating(format_args!("the tables of a transform of {len}")))?;
    let mut axes = signals.layout().axes();
    let (samples, stride) = axes.next_back().expect("there is an axis");
    let starts = Layout::from_axes(axes, signals.offset());

    let row_bytes = transform.lengths()[1] * result.dtype().size();
    let (count, thread_scratch_len) =
        (result.size() / transform.lengths()[1], plan.workspace_bytes());
    let [per_task, tasks] = tasks(transform, count);
    let mut scratch =
        ctx.scratch::<u8>(thread_scratch_len.saturating_mul(ctx.pool().participants(tasks)))?;
    let results = SharedSlice::new(result.fresh_bytes());
    ctx.run_with(tasks, &mut scratch, thread_scratch_len, |task, workspace| {
        let mine = task * per_task..count.min((task + 1) * per_task);
        // SAFETY: each task has rows of its own.
        let rows = unsafe { results.slice(mine.start * row_bytes..mine.end * row_bytes) };
        for (row, start) in rows.chunks_exact_mut(row_bytes).zip(starts.offsets_from(mine.start)) {
            let load = |input: &mut [u8]| {
                let (given, padding) = input.split_at_mut(samples * dtype.size());
                let distance =
                    (start as isize - signals.offset() as isize) * signals.dtype().size() as isize;
                let source = (signals.dtype(), signals.as_ptr().wrapping_offset(distance), stride);
                // SAFETY: this is one of the tensor's signals, and `given` has just the room for
                // it.
                unsafe { convert_run(ctx.isa(), source, (dtype, given.as_mut_ptr(), 1), samples) };
                padding.fill(0);
            };
            plan.run(&load, scale, row, workspace);
        }
        Ok(())
    })
}
