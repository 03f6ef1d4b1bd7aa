//! Array operations: each checks its arguments, charges its memory and splits its work.

pub mod creation;
pub mod display;
pub mod elementwise;
pub mod indexing;
pub mod joining;
pub mod linalg;
pub mod movement;
pub mod nn;
pub mod order;
pub mod padding;
pub mod random;
pub mod reduce;
pub mod repeating;
pub mod spatial;
pub mod transfer;
pub mod views;
