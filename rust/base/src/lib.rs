//! What every other crate shares: element types, NumPy's promotion rules, and errors.

mod complex;
mod dtype;
mod element;
mod error;
mod isa;
mod progress;
mod refusal;
mod scalar;
pub mod testing;

pub use complex::Complex;
pub use dtype::{DType, Kind};
pub use element::{Bool, Element, round_to_odd};
pub use error::{Breakdown, Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use isa::{ByteInstructions, Isa};
pub use progress::{Progress, Stoppable};
pub use refusal::{ByteSize, LimitKind, PAGE_TABLES, Refusal};
pub use scalar::Scalar;
