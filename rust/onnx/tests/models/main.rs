//! Whole models, loaded from bytes and compared with the answers of other implementations.

mod cases;
mod comparison;
mod decoding;
mod dense;
mod external;
mod extremes;
mod field_cases;
mod folding;
mod forecasts;
mod forms;
mod functions;
mod generated;
mod growing;
mod loading;
mod ml;
mod node_cases;
mod quantized;
mod random;
mod recurrent;
mod sharing;
mod stopping;
// Only a debug build can make an allocation fail.
#[cfg(debug_assertions)]
mod sweep;
mod widths;
