//! The loop behind elementwise ops and copies, unless they are [small](super::small).
//!
//! [`nest`] orders and merges the axes and cuts them into tiles that fit the first-level cache.
//! [`stage`] presents each tile to the kernel as contiguous runs of the dtypes that it wants.
//! Nothing here is generic, so a new op adds only its kernels to the build.

mod nest;
mod stage;

use std::iter::zip;

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{Kernel, MAX_INPUTS};

use self::nest::Nest;
use self::stage::TileStage;
use super::Chain;
use crate::movement::ElementBytes;

/// The target is operand 0, and the inputs follow.
const OPERANDS: usize = 1 + MAX_INPUTS;

/// Up to this many contiguous elements, the set-up here shows, so ops call their kernels directly.
pub(crate) const SMALL: usize = 8192;

/// The bytes that one task reads and writes at [`KernelCost::Light`]: some tens of microseconds'
/// worth.
const TASK_BYTES: usize = 1 << 20;

/// A target this large would leave the cache before it is used, so its stores bypass the cache.
const STREAMING_BYTES: usize = 16 << 20;

/// An input: a tensor or a single value, and the dtype in which the kernel takes it.
#[derive(Clone, Copy)]
pub(crate) struct JobInput<'a> {
    start: *const u8,
    dtype: DType,
    shape: &'a [usize],
    strides: &'a [isize],
    read_as: DType,
}

impl<'a> JobInput<'a> {
    pub(crate) fn tensor(tensor: &'a Tensor, read_as: DType) -> Self {
        let (shape, strides) = (tensor.shape(), tensor.strides());
        Self { start: tensor.as_ptr(), dtype: tensor.dtype(), shape, strides, read_as }
    }

    /// The element of type `dtype` that the first bytes of `value` hold.
    pub(crate) fn value(value: &'a ElementBytes, dtype: DType) -> Self {
        let start = std::ptr::from_ref(value).cast();
        Self { start, dtype, shape: &[], strides: &[], read_as: dtype }
    }

    /// The stride of the axis that is `depth` from the last, once broadcast.
    fn stride_from_end(&self, depth: usize) -> isize {
        let axis = zip(self.shape, self.strides).nth_back(depth);
        axis.map_or(0, |(&len, &stride)| if len == 1 { 0 } else { stride })
    }
}

/// How long a kernel takes, in multiples of the time to move its operands.
#[derive(Clone, Copy)]
pub(crate) enum KernelCost {
    Light = 1,
    Heavy = 8,
}

/// What turns runs of the inputs into a run of the result.
#[derive(Clone, Copy)]
pub(crate) enum Computation<'a> {
    /// The one input is the result.
    Copy,
    Kernel(Kernel),
    Chain(&'a Chain),
}

/// What to compute.
pub(crate) struct ElementwiseJob<'a> {
    pub work: Computation<'a>,
    pub inputs: &'a [JobInput<'a>],
    /// The dtype that the kernel writes, which is then converted to the target's.
    pub produces: DType,
    pub cost: KernelCost,
}

impl ElementwiseJob<'_> {
    /// Computes a new row-major tensor.
    ///
    /// # Safety
    /// Every input must broadcast to `shape`. The work must take the inputs as they are read,
    /// and write `produces`; for a copy, the one input must be read as `produces`.
    pub(crate) unsafe fn collect(
        &self,
        ctx: &Context,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Tensor> {
        let target = ctx.uninit(dtype, shape)?;
        // SAFETY: the caller vouches for the inputs and the kernel, and a new target overlaps
        // nothing.
        unsafe { self.write(&ctx.for_temporaries(), &target) }?;
        Ok(target)
    }

    /// Writes every element of `target`, or fails and writes none, unless it is a temporary.
    ///
    /// # Safety
    /// As for [`Self::collect`] with the target's shape. An input that overlaps the target must
    /// match it element for element, as [`is_clobbered`] checks.
    pub(crate) unsafe fn write(&self, ctx: &Context, target: &Tensor) -> Result<()> {
        let start = target.write_ptr(ctx)?;
        let size = target.size();
        if size == 0 {
            return Ok(());
        }
        let in_place = self.inputs.iter().any(|input| input.start == start.cast_const());
        let plan = ElementwisePlan {
            job: self,
            nest: Nest::new(target, start, self.inputs, TileStage::capacity(self, target.dtype())),
            target: target.dtype(),
            in_place,
            streams: !in_place && size * target.dtype().size() >= STREAMING_BYTES,
        };

        let widths = self.inputs.iter().map(|input| input.dtype.size()).sum::<usize>();
        let work = size.saturating_mul((widths + plan.target.size()) * self.cost as usize);
        let tiles = plan.nest.tile_count();
        let share = if work < 2 * TASK_BYTES { tiles } else { tiles.div_ceil(work / TASK_BYTES) };
        ctx.begin_writes()?.run(tiles.div_ceil(share), |task| {
            let first = task * share;
            // SAFETY: the nest stays inside its operands, and no two tiles share a target element.
            unsafe { stage::run(ctx.isa(), &plan, first..tiles.min(first + share)) };
            Ok(())
        })
    }
}

/// What the tasks of one job share.
struct ElementwisePlan<'a> {
    job: &'a ElementwiseJob<'a>,
    nest: Nest,
    target: DType,
    /// The target is also an input, so a copy must not write straight to it.
    in_place: bool,
    streams: bool,
}

// SAFETY: its pointers lead to borrowed tensors, of which each task writes a part of its own.
unsafe impl Sync for ElementwisePlan<'_> {}

/// Whether writing `target` could change an element of `input` before it has been read. It cannot
/// if the two are apart, or are the same elements in the same order.
pub(crate) fn is_clobbered(input: &Tensor, target: &Tensor) -> bool {
    let source = JobInput::tensor(input, input.dtype());
    let in_step = |(depth, (len, stride))| len == 1 || stride == source.stride_from_end(depth);
    let coincides = input.as_ptr() == target.as_ptr()
        && input.dtype().size() == target.dtype().size()
        && target.layout().axes().rev().enumerate().all(in_step);
    !coincides && input.may_overlap(target)
}
