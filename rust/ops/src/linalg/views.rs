//! Views of the matrices within a tensor, and the trace.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Layout, ReadOnly, Tensor, shape};

use crate::reduce::{Axes, sum};

/// A view with the last two axes exchanged.
pub fn matrix_transpose(tensor: &Tensor) -> Result<Tensor> {
    let ([rows, cols], mut layout) = (matrix_axes(tensor, [-2, -1])?, tensor.layout().clone());
    layout.shape.swap(rows, cols);
    layout.strides.swap(rows, cols);
    tensor.with_layout(layout)
}

/// A read-only view in which two axes give way to a last one along their diagonal, as
/// `numpy.diagonal`. A positive offset is above the main diagonal.
pub fn diagonal(tensor: &Tensor, offset: i64, axes: [i64; 2]) -> Result<Tensor> {
    let axes = matrix_axes(tensor, axes)?;
    let [shifted, other] = if offset < 0 { axes } else { [axes[1], axes[0]] };
    let (lengths, strides) = (tensor.shape(), tensor.strides());
    let start = offset.unsigned_abs().min(lengths[shifted] as u64) as usize;
    let len = lengths[other].min(lengths[shifted] - start);
    let along = (len, if len > 1 { strides[shifted] + strides[other] } else { 1 });
    let rest = tensor.layout().axes().enumerate().filter(|(axis, _)| !axes.contains(axis));
    let first = tensor.layout().clone().stepped(shifted, start, len, 1).offset;
    let layout = Layout::from_axes(rest.map(|(_, axis)| axis).chain([along]), first);
    Ok(tensor.with_layout(layout)?.read_only(ReadOnly::Diagonal))
}

/// The sum of a [`diagonal`]. Integers widen to 64 bits, as in `sum`.
pub fn trace(ctx: &Context, tensor: &Tensor, offset: i64, axes: [i64; 2]) -> Result<Tensor> {
    sum(ctx, &diagonal(tensor, offset, axes)?, Axes::of(&[-1]), None)
}

/// Resolves the axes of the rows and the columns.
pub fn matrix_axes(tensor: &Tensor, axes: [i64; 2]) -> Result<[usize; 2]> {
    ensure!(tensor.rank() >= 2, "needs at least two axes, not {tensor}");
    let axes = shape::axes(&axes, tensor.rank())?;
    Ok([axes[0], axes[1]])
}
