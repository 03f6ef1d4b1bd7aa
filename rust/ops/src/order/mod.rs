//! Sorting, selection, searching and sets.

mod bincount;
mod complex;
mod quantile;
mod rows;
mod search;
mod sort;
#[cfg(test)]
mod tests;
mod top_k;
mod unique;

pub use bincount::bincount;
pub use quantile::{median, quantile, quantiles};
pub use search::{isin, searchsorted};
pub use sort::{argsort, sort};
pub use tensorscope_kernels::order::{SearchSide, sort_scalars};
pub use top_k::{top_k, top_k_overhead};
pub use unique::{unique_all, unique_counts, unique_inverse, unique_values};
