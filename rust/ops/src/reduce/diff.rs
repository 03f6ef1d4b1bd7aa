//! Differences between neighbours.

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Dims, Tensor, shape};

use crate::elementwise::{BinaryOp, binary};
use crate::movement::{assign, copy};

/// The `n`th difference along an axis, after `prepend` and `append` have been joined to its ends.
/// Either may have rank 0, and then fills one slice. Booleans give whether neighbours differ.
pub fn diff(
    ctx: &Context,
    x: &Tensor,
    axis: i64,
    n: i64,
    prepend: Option<&Tensor>,
    append: Option<&Tensor>,
) -> Result<Tensor> {
    ensure!(n >= 0, "the order {n} is negative");
    if n == 0 {
        // NumPy looks at no other argument in this case.
        return copy(ctx, x);
    }
    let axis = shape::axis(axis, x.rank())?;
    let mut current = match (prepend, append) {
        (None, None) => x.clone(),
        _ => joined(ctx, x, axis, [prepend, Some(x), append].into_iter().flatten())?,
    };
    let len = current.shape()[axis];
    if n as usize >= len || current.size() == 0 {
        return copy(ctx, &current.narrow(axis, 0, len.saturating_sub(n as usize))?);
    }
    let op = if current.dtype() == DType::Bool { BinaryOp::NotEqual } else { BinaryOp::Subtract };
    for len in (len - n as usize..len).rev() {
        ctx.check_stop()?;
        current = binary(ctx, op, &current.narrow(axis, 1, len)?, &current.narrow(axis, 0, len)?)?;
    }
    Ok(current)
}

fn joined<'a>(
    ctx: &Context,
    x: &Tensor,
    axis: usize,
    parts: impl Iterator<Item = &'a Tensor> + Clone,
) -> Result<Tensor> {
    let len_of = |part: &Tensor| part.shape().get(axis).copied().unwrap_or(1);
    let (mut shape, mut len) = (Dims::from_slice(x.shape()), 0usize);
    let dtype = DType::common(parts.clone().map(Tensor::dtype));
    for part in parts.clone() {
        shape[axis] = len_of(part);
        let fits = part.rank() == 0 || part.shape() == &shape[..];
        ensure!(fits, "cannot join {part} to {x} along axis {axis}");
        len = len.checked_add(len_of(part)).ok_or_else(|| error!("axis {axis} is too long"))?;
    }
    shape[axis] = len;
    let (result, mut start) = (ctx.uninit(dtype, &shape)?, 0);
    for part in parts {
        assign(&ctx.for_temporaries(), &result.narrow(axis, start, len_of(part))?, part)?;
        start += len_of(part);
    }
    Ok(result)
}
