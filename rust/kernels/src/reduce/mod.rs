//! Reductions and scans.
//!
//! A [`Reducer`] keeps one state for each result. Its caller starts the states, feeds them
//! [`SpacedRows`] of input, merges those that different threads fed, and finishes them into values.

mod accumulator;
mod arg;
mod extreme;
mod float;
mod fold;
mod reducer;
mod scan;
mod total;

pub use reducer::{Extremum, ROW_GROUP, Reducer, SpacedRows, Traversal};
pub use scan::{Accumulation, ColumnScan, scan};
