//! `numpy.pad`.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Tensor};

use crate::{indexing, movement};

/// The positions in a margin that one task traces to their sources.
const CHUNK: usize = 1 << 15;

/// Where the margins' values come from.
#[derive(Clone, Copy, Debug)]
pub enum PadMode {
    /// One value.
    Constant(Scalar),
    /// The nearest element.
    Edge,
    /// The mirror image about the edge element.
    Reflect,
    /// The mirror image, edge element included.
    Symmetric,
    /// The other end of the axis.
    Wrap,
}

impl PadMode {
    /// The element that stands at `position`, which lies outside an axis of length `len`.
    fn source(self, position: i64, len: i64) -> i64 {
        let mirrored = |period: i64, last: i64| {
            let phase = position.rem_euclid(period.max(1));
            if phase < len { phase } else { last - phase }
        };
        match self {
            Self::Constant(_) | Self::Edge => position.clamp(0, len - 1),
            Self::Reflect => mirrored(2 * len - 2, 2 * len - 2),
            Self::Symmetric => mirrored(2 * len, 2 * len - 1),
            Self::Wrap => position.rem_euclid(len),
        }
    }
}

/// Adds margins. Each list has a width for each axis, or one for all.
pub fn pad(
    ctx: &Context,
    x: &Tensor,
    before: &[i64],
    after: &[i64],
    padding: PadMode,
) -> Result<Tensor> {
    let (before, after) = (widths(x, before)?, widths(x, after)?);
    let padded = |axis: usize| x.shape()[axis].saturating_add(before[axis] + after[axis]);
    let shape: Dims = (0..x.rank()).map(padded).collect();
    if let PadMode::Constant(value) = padding {
        value.check_fits(x.dtype())?;
    } else {
        let grows_from_nothing = (0..x.rank()).any(|axis| x.shape()[axis] == 0 && shape[axis] > 0);
        ensure!(!grows_from_nothing, "only a constant can pad an empty axis of {:?}", x.shape());
    }
    let result = ctx.uninit(x.dtype(), &shape)?;
    if result.size() == 0 {
        return Ok(result);
    }
    let ctx = &ctx.for_temporaries();
    // The part that is full length along the axes before `axis`, and not yet padded along the rest.
    let middle_from = |axis: usize| {
        (axis..x.rank())
            .try_fold(result.clone(), |part, axis| part.narrow(axis, before[axis], x.shape()[axis]))
    };
    movement::assign(ctx, &middle_from(0)?, x)?;
    for axis in 0..x.rank() {
        let (middle, whole, len) = (middle_from(axis)?, middle_from(axis + 1)?, x.shape()[axis]);
        for (start, width) in [(0, before[axis]), (before[axis] + len, after[axis])] {
            let margin = whole.narrow(axis, start, width)?;
            if let PadMode::Constant(value) = padding {
                movement::fill(ctx, &margin, value)?;
            } else if width > 0 {
                let mut sources = ctx.uninit(DType::Int64, &[width])?;
                let first = start as i64 - before[axis] as i64;
                ctx.for_each_chunk(sources.fresh(), CHUNK, |skipped, sources| {
                    for (source, position) in sources.iter_mut().zip(first + skipped as i64..) {
                        *source = padding.source(position, len as i64);
                    }
                })?;
                movement::assign(
                    ctx,
                    &margin,
                    &indexing::take(ctx, &middle, &sources, axis as i64)?,
                )?;
            }
        }
    }
    Ok(result)
}

fn widths(x: &Tensor, widths: &[i64]) -> Result<Dims> {
    let count = widths.len();
    ensure!(
        count == 1 || count == x.rank(),
        "{count} widths do not match the axes of {:?}",
        x.shape()
    );
    ensure!(widths.iter().all(|&width| width >= 0), "the widths {widths:?} include a negative one");
    Ok(widths.iter().cycle().take(x.rank()).map(|&width| width as usize).collect())
}
