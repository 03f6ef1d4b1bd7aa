//! A network's dense layers, with PyTorch's meaning. Unless a function says otherwise, results are
//! row-major and of the input's dtype. Half floats are worked on as `float32` and rounded once.
//!
//! An op that takes memory beyond its result has a `scratch` twin, which gives the bytes that it
//! is charged for meanwhile. Unless it asks for layouts, the figure holds for every view.

mod activation;
mod attention;
mod embedding;
mod linear;
mod lines;
mod normalize;
mod quantize;
mod softmax;
#[cfg(test)]
mod tests;

pub use tensorscope_kernels::nn::{Activation, SoftmaxKind};

pub use activation::{activate, activate_in_place, prelu};
pub use attention::{Attention, Causality, UndefinedRows};
pub use embedding::embedding;
pub use linear::{
    IntegerLinear, IntegerMatmul, Linear, LinearEpilogue, Quantized, Weight, linear_shape,
};
pub use normalize::{Normalization, group_norm, instance_norm, norm_scratch};
pub use quantize::{Granularity, Quantization, quantize_dynamically};
pub use softmax::{softmax, softmax_in_place, softmax_scratch};

use crate::charges::{count, scratch_charge};
use crate::operand::{check_dtype, check_float};

/// Evaluates an expression with a type alias bound to the type in which a float dtype is worked on.
macro_rules! with_real {
    ($dtype:expr, $alias:ident => $body:expr) => {
        if $dtype == tensorscope_base::DType::Float64 {
            type $alias = f64;
            $body
        } else {
            type $alias = f32;
            $body
        }
    };
}
use with_real;

/// The elements that repay a task of their own, at a few cycles each.
const TASK_ELEMENTS: usize = 1 << 15;
