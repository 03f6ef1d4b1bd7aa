//! The loops of convolution, pooling and resizing.
//!
//! Convolution works on pixels whose channels are adjacent, and on a filter that is packed in
//! *panels*. A panel holds the weights of [`Convolver::panel_width`] output channels, padded with
//! zeros, in the order `[tap][input channel][output channel]`.

mod epilogue;
pub mod line;
mod tile;
mod vector;
pub mod winograd;

pub use epilogue::Epilogue;
pub use tile::{Convolver, Pixel, Product, Tap};
