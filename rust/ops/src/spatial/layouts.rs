//! The two orders in which a result's axes may lie in memory.

use tensorscope_core::{Dims, Layout, Tensor};

/// The axes of `[batch, channels, ...]` in row-major order, or with the channels moved last.
pub fn axis_order(rank: usize, channels_last: bool) -> Dims {
    match channels_last && rank > 2 {
        true => [0].into_iter().chain(2..rank).chain([1]).collect(),
        false => (0..rank).collect(),
    }
}

/// Whether the channels of a pixel are adjacent, in a layout that is not also row-major.
pub fn has_channels_last(layout: &Layout) -> bool {
    layout.shape.len() > 2
        && layout.shape[1] > 1
        && layout.strides[1] == 1
        && !layout.is_contiguous()
}

/// The dense layout of `[batch, channels, ...]` in which each pixel's channels are adjacent.
pub fn channels_last(shape: &[usize]) -> Layout {
    let (mut layout, mut stride) = (Layout::row_major(shape), 1);
    for axis in axis_order(shape.len(), true).into_iter().rev() {
        layout.strides[axis] = stride;
        stride *= shape[axis].max(1) as isize;
    }
    layout
}

/// The layout of a result of `shape`, which has its channels last if the input has.
pub fn result_layout(input: &Layout, shape: &[usize]) -> Layout {
    if has_channels_last(input) { channels_last(shape) } else { Layout::row_major(shape) }
}

/// Whether two tensors have one dtype, one shape and, wherever it matters, the same strides.
pub(super) fn is_laid_out_as(tensor: &Tensor, other: &Tensor) -> bool {
    let mut axes = tensor.layout().axes().zip(other.strides());
    (tensor.dtype(), tensor.shape()) == (other.dtype(), other.shape())
        && axes.all(|((len, stride), &other)| len == 1 || stride == other)
}
