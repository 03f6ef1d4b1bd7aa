//! What lets one description of an op serve both its run and its forecast.

use std::fmt;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Description, Layout, Tensor};

use crate::product::Origin;

/// A tensor, or for a forecast only its dtype and layout.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    dtype: DType,
    layout: &'a Layout,
    tensor: Option<&'a Tensor>,
}

impl<'a> From<&'a Tensor> for Operand<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        Self { dtype: tensor.dtype(), layout: tensor.layout(), tensor: Some(tensor) }
    }
}

impl<'a> Operand<'a> {
    /// One that has no elements to read.
    pub fn described(dtype: DType, layout: &'a Layout) -> Self {
        Self { dtype, layout, tensor: None }
    }

    /// The type of the elements.
    pub fn dtype(self) -> DType {
        self.dtype
    }

    /// Where the elements lie.
    pub fn layout(self) -> &'a Layout {
        self.layout
    }

    /// The length of each axis.
    pub fn shape(self) -> &'a [usize] {
        &self.layout.shape
    }

    /// The tensor, which a run needs.
    pub fn tensor(self) -> Result<&'a Tensor> {
        let Some(tensor) = self.tensor else { bail!(State, "{self} is only described") };
        Ok(tensor)
    }

    pub(crate) fn origin(self) -> Origin {
        self.tensor.map_or(Origin::unknown(self.dtype), Origin::from)
    }
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Description(self.dtype, self.shape()).fmt(f)
    }
}

pub(crate) fn check_float<'a>(name: &str, operand: impl Into<Operand<'a>>) -> Result<()> {
    let operand = operand.into();
    ensure!(operand.dtype.is_float(), "the {name}, {operand}, must be floats; convert with astype");
    Ok(())
}

pub(crate) fn check_dtype<'a>(
    name: &str,
    operand: impl Into<Operand<'a>>,
    dtype: DType,
) -> Result<()> {
    let operand = operand.into();
    ensure!(operand.dtype == dtype, "the {name}, {operand}, must be {dtype}; convert with astype");
    Ok(())
}
