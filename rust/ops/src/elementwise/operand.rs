//! Operands, and the dtypes that they lead to.

use std::fmt;

use tensorscope_base::{DType, Element, Result, Scalar, with_element};
use tensorscope_core::{Dims, Tensor, shape};
use tensorscope_kernels::elementwise::Rule;

use crate::movement::{ElementBytes, encode};

/// One side of an op.
#[derive(Clone, Copy, Debug)]
pub enum TensorOrScalar<'a> {
    /// A tensor, whose dtype counts in promotion even at rank 0.
    Tensor(&'a Tensor),
    /// A weak scalar, of which only the kind counts.
    Scalar(Scalar),
}

impl<'a> From<&'a Tensor> for TensorOrScalar<'a> {
    #[inline]
    fn from(tensor: &'a Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<Scalar> for TensorOrScalar<'_> {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for TensorOrScalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::Scalar(scalar) => scalar.fmt(f),
        }
    }
}

impl<'a> TensorOrScalar<'a> {
    #[inline]
    pub(super) fn tensor(self) -> Option<&'a Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Scalar(_) => None,
        }
    }

    #[inline]
    pub(super) fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Tensor(_) => None,
            Self::Scalar(scalar) => Some(scalar),
        }
    }
}

pub(super) fn common_shape(operands: &[TensorOrScalar]) -> Result<Dims> {
    let mut shapes = operands.iter().filter_map(|operand| operand.tensor()).map(Tensor::shape);
    let first = Dims::from_slice(shapes.next().unwrap_or(&[]));
    shapes.try_fold(first, |common, next| shape::broadcast(&common, next))
}

/// `numpy.result_type`.
pub(super) fn common_dtype(operands: &[TensorOrScalar]) -> DType {
    let strong = DType::common(dtypes(operands));
    let scalars = operands.iter().filter_map(|operand| operand.scalar());
    scalars.fold(strong, |dtype, scalar| scalar.promote(dtype))
}

fn dtypes(operands: &[TensorOrScalar]) -> impl Iterator<Item = DType> + Clone {
    operands.iter().filter_map(|operand| operand.tensor()).map(Tensor::dtype)
}

/// The dtype of the NumPy loop that an op with this rule would use.
pub(super) fn working_dtype(rule: Rule, operands: &[TensorOrScalar]) -> DType {
    let common = common_dtype(operands);
    let only_tensors = dtypes(operands).count() == operands.len();
    if rule == Rule::Float && only_tensors && !common.is_inexact() {
        dtypes(operands).map(DType::to_float).fold(DType::Float16, DType::promote)
    } else {
        rule.working_dtype(common)
    }
}

/// A weak scalar rounded to the working dtype, then stored as the dtype that the kernel reads.
#[inline]
pub(super) fn encode_weak(scalar: Scalar, working: DType, read_as: DType) -> ElementBytes {
    // NumPy takes a Python integer to any float by way of `float64`.
    let is_widened = working.is_inexact() && !matches!(scalar, Scalar::Complex(..));
    let scalar = if is_widened { f64::from_scalar(scalar).to_scalar() } else { scalar };
    if working == read_as {
        return encode(scalar, read_as);
    }
    encode(with_element!(working, T => T::from_scalar(scalar).to_scalar()), read_as)
}
