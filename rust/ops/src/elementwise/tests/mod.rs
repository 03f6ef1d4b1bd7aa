mod dtypes;
mod values;
mod views;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, Scalar};
use tensorscope_core::testing::{Fixture, to_vec};

use super::*;

/// The elements as text, in which NaN equals itself and the two zeros differ.
fn shown(tensor: &Tensor) -> String {
    format!("{:?}", to_vec::<f64>(tensor))
}
