//! The loops of a network's dense layers. They work in `f32` or `f64`, on contiguous runs.

mod activation;
mod lstm;
mod normalize;
mod quantize;
mod run;
mod softmax;

use fearless_simd::SimdFloatElement;
use tensorscope_base::Element;

pub use activation::{Activation, prelu};
pub use lstm::lstm_step;
pub use normalize::{Affine, Moments};
pub use quantize::{Quantizer, range_with_zero};
pub use run::Run;
pub use softmax::{COLUMN_GRANULE, RunningSoftmax, SoftmaxKind, scale};

/// A type that the kernels work in.
pub trait WorkingFloat: Element + SimdFloatElement {}

impl WorkingFloat for f32 {}
impl WorkingFloat for f64 {}

/// The widest vector of an instruction set.
type FloatVector<T, S> = <T as SimdFloatElement>::Native<S>;

/// The elements that are summed in their own type before the sum joins a total in `f64`.
const SUM_BLOCK: usize = 2048;
