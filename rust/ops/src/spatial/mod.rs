//! Ops on `[batch, channels, spatial...]`: convolution, pooling, resizing and batch norm.
//!
//! Each is first planned from shapes alone, which gives its result's shape and its scratch, and
//! then run. All but convolution keep a [channels-last](channels_last) input's layout.

mod batch_norm;
mod convolution;
mod layouts;
mod pooling;
mod resample;
mod resize;
#[cfg(test)]
mod tests;
mod window;

pub use batch_norm::{Statistics, batch_norm, batch_norm_scratch_bytes};
pub use convolution::{
    ByteFilter, ByteInput, Convolution, ConvolutionEpilogue, Filter, FilterShape,
};
pub use layouts::{axis_order, channels_last, has_channels_last, result_layout};
pub use pooling::{IndexOrder, Pooling, adaptive_average_pool, max_pool_with_indices};
pub use resample::Resampling;
pub use resize::{CoordinateMap, Filtering, Interpolation, ResizeMode, Rounding};
pub use window::{Padding, Sliding, Surplus};
