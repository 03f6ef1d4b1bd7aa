//! Whole models, loaded from bytes and compared with the answers of other implementations.

mod cases;
mod dense;
mod folding;
mod forecasts;
mod forms;
mod loading;
mod node_cases;
mod stopping;
