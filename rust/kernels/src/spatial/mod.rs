//! The loops of convolution, pooling and resizing.
//!
//! Convolution works on pixels whose channels are adjacent, and on a filter that is packed in
//! *panels*. A panel holds the weights of [`Convolver::panel_width`] output channels, padded with
//! zeros, in the order `[tap][input channel][output channel]`.

mod epilogue;
pub mod line;
mod tile;
pub mod winograd;

pub use epilogue::Epilogue;
pub use tile::{Convolver, Pixel, Product, Tap};

/// The vectors across a panel. Six rows of two keep both of an x86 core's multipliers busy; arm64
/// has up to four, and registers for six rows of four.
const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };
