//! Rules for shapes, axes and indices.

use smallvec::SmallVec;
use tensorscope_base::{DType, Error, Result, bail, ensure, error};

/// The most axes that a tensor may have, as in NumPy 2.
pub const MAX_RANK: usize = 64;

/// The rank up to which a layout needs no allocation of its own.
pub(crate) const INLINE_RANK: usize = 5;

/// The length of each axis, or a list of axes.
pub type Dims = SmallVec<[usize; INLINE_RANK]>;

/// The distance between neighbours along each axis, in elements.
pub type Strides = SmallVec<[isize; INLINE_RANK]>;

/// Refuses a rank over [`MAX_RANK`].
#[inline]
pub fn check_rank(rank: usize) -> Result<()> {
    ensure!(rank <= MAX_RANK, "rank {rank} is over the limit of {MAX_RANK}");
    Ok(())
}

/// Checks a caller's lengths.
pub fn from_signed(lengths: &[i64]) -> Result<Dims> {
    check_rank(lengths.len())?;
    let length =
        |&n| usize::try_from(n).map_err(|_| error!("shape {lengths:?} has a negative length"));
    lengths.iter().map(length).collect()
}

/// The bytes of a row-major tensor. Fails if the rank is too high or any stride would overflow.
#[inline]
pub fn byte_size(dtype: DType, shape: &[usize]) -> Result<usize> {
    check_rank(shape.len())?;
    let (mut bytes, mut empty) = (dtype.size(), false);
    for &len in shape {
        empty |= len == 0;
        bytes = match bytes.checked_mul(len.max(1)) {
            Some(bytes) if bytes <= isize::MAX as usize => bytes,
            _ => bail!("the size of {dtype}{shape:?} overflows 64 bits"),
        };
    }
    Ok(if empty { 0 } else { bytes })
}

/// Resolves an axis that may count from the end.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    wrap(axis, rank).ok_or_else(|| error!("axis {axis} is out of range for rank {rank}"))
}

/// Resolves a list of distinct axes, keeping their order.
pub fn axes<A: Copy + Into<i64>>(axes: &[A], rank: usize) -> Result<Dims> {
    let mut resolved = Dims::new();
    for &given in axes {
        let next = axis(given.into(), rank)?;
        ensure!(!resolved.contains(&next), "axis {} is repeated", given.into());
        resolved.push(next);
    }
    Ok(resolved)
}

/// Resolves an index, which may count from the end, into axis number `axis` of length `len`.
#[inline]
pub fn index(index: i64, axis: usize, len: usize) -> Result<usize> {
    wrap(index, len).ok_or_else(|| out_of_bounds(index, axis, len))
}

/// Apart, so that a loop over positions keeps its values in registers.
#[cold]
fn out_of_bounds(index: i64, axis: usize, len: usize) -> Error {
    error!(Index, "index {index} is out of bounds for axis {axis} of length {len}")
}

#[inline]
fn wrap(index: i64, len: usize) -> Option<usize> {
    let from_start = if index < 0 { index.wrapping_add(len as i64) } else { index } as usize;
    (from_start < len).then_some(from_start)
}

/// The shape that two shapes broadcast to.
pub fn broadcast(left: &[usize], right: &[usize]) -> Result<Dims> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = Dims::from_slice(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(
            *len == other || *len == 1 || other == 1,
            "cannot broadcast {left:?} with {right:?}"
        );
        if other != 1 {
            *len = other;
        }
    }
    Ok(shape)
}
