//! Loading, planning and running ONNX models.
//!
//! A model goes through four stages. `proto` reads the file. `graph` links its nodes, giving each
//! an [`Operator`](framework::Operator). The `passes` fold constants and fuse nodes. `program` puts
//! what is left in order, and then runs it, or forecasts the memory that a run takes.
//!
//! A file is not trusted, and all memory that it decides is charged: to the loader's context for
//! the model, and to the caller's context for a run.
//!
//! # Adding an operator
//!
//! 1. In its family's module in `operators`, implement [`Composite`](framework::Composite), which
//!    applies other operators and so has its forecast free. If speed needs a kernel, implement
//!    [`Operator`](framework::Operator): `run` computes the outputs, and `plan` states their dtypes
//!    and shapes and all else that `run` charges. Both can read their inputs through
//!    [`Inputs`](framework::Inputs), so that shape rules exist once.
//! 2. Add a [`Definition`](framework::Definition) to the family's `DEFINITIONS`, and a new family
//!    to `operators::FAMILIES`. Its builder reads the attributes, and reduces the forms of all
//!    opsets to one.
//! 3. Give it a generator in the project's `tests/operators/families`. `./dev operators NAME` holds
//!    every version to ONNX Runtime, and `plan` to what `run` really takes.
//!    `NODE_CASES=conv,pool cargo test -p tensorscope-onnx node_cases` runs the ONNX project's
//!    cases whose names contain one of those words.
//! 4. List it in `docs/onnx.md`, as a test insists.
//!
//! # Adding a fusion
//!
//! A pass is a function that is shown each node in order, and is listed in `passes::optimize`. It
//! looks back from the last node of its pattern, and swaps it with `Graph::replace`.
//! Nodes and constants that nothing uses any more are dropped at once. A pass knows no dtypes or
//! shapes but those of constants, so the fused operator must take whatever the pattern did.
//!
//! `cargo run --example run_model` runs a model on the arrays of a `.npz` file, checks its outputs
//! and times its nodes.

mod elements;
pub mod framework;
mod graph;
mod model;
pub mod operators;
mod passes;
mod port;
mod profile;
mod program;
mod proto;
mod table;
pub mod testing;
mod text;
mod value;

pub use model::{LoadOptions, Model};
pub use port::{DeclaredAxis, Port, PortKind};
pub use profile::{NodeProfile, Profiler};
pub use program::{Given, ModelRun, Watcher};
pub use proto::Reopen;
pub use text::{Text, Texts};
pub use value::{Map, Sequence, Value, ValueKind, Vocabulary};
