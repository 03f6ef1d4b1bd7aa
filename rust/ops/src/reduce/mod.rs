//! Reductions, running totals and differences.

mod axes;
mod complex;
mod cumulative;
mod diff;
mod driver;
mod log_sum_exp;
mod nan;
pub(crate) mod stage;
mod statistics;
#[cfg(test)]
pub(crate) mod tests;
mod tiling;

pub use axes::Axes;
pub(crate) use axes::Reduced;
pub use cumulative::{Cumulative, cumulative_max, cumulative_min, cumulative_prod, cumulative_sum};
pub use diff::diff;
pub use driver::most_scratch;
pub(crate) use driver::share;
pub use log_sum_exp::log_sum_exp;
pub use nan::{NanReduction, nan_quantile, skipping_nan};
pub(crate) use statistics::mean_dtype;
pub use statistics::{
    all, any, argmax, argmin, count_nonzero, max, mean, min, prod, std, sum, var,
};
