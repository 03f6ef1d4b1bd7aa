//! Sorting and selection.
//!
//! A [`KeyCodec`] maps any dtype, in either direction, to `i32` or `i64` keys that sort ascending.
//! Only those two types therefore need the vector sort.

mod key;
mod network;
mod packing;
mod partition;
mod quicksort;
mod scalar;
mod search;
mod short_cuts;
mod shortlist;
#[cfg(test)]
mod tests;

pub use key::{KeyCodec, Order, SortKey, has_both_zeros, restore_zeros, set_aside_zeros};
pub use packing::Packing;
pub use quicksort::{select, sort, split};
pub use scalar::sort_scalars;
pub use search::{SearchSide, contains, search_sorted};
pub use short_cuts::{SHORT_ROW, argsort_quickly, is_ascending, sort_short_rows};
pub use shortlist::{Candidate, Shortlist};
