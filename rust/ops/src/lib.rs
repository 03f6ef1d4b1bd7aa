//! Array operations: each checks its arguments, charges its memory and splits its work.

mod charges;
pub mod complex;
pub mod creation;
pub mod display;
pub mod elementwise;
pub mod fft;
pub mod indexing;
pub mod joining;
pub mod linalg;
pub mod movement;
pub mod nn;
mod operand;
pub mod order;
pub mod padding;
pub mod product;
pub mod random;
pub mod reduce;
pub mod repeating;
mod run_reader;
pub mod signal;
pub mod spatial;
pub mod statistics;
pub mod transfer;
pub mod views;

pub use charges::PackingCharge;
pub use operand::Operand;
