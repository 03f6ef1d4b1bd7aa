//! The loops of pooling and resizing, and of the convolutions that are no plain matrix product.
//!
//! Convolution works on pixels whose channels are adjacent, and on a filter that is packed in the
//! [panels](crate::gemm::Panels) of a product. Its depth is by tap and then by input channel.

mod depthwise;
pub mod line;
pub mod winograd;

pub use depthwise::convolve_depthwise;
