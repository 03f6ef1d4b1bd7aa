//! A model's inputs and outputs, as its file declares them.

use std::fmt;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Description, List};

use crate::Text;
use crate::proto::{ValueInfo, ValueKind, dtype_of};

/// What a model says about the length of an axis.
pub enum Axis {
    /// It is always this.
    Fixed(usize),
    /// It may vary, and has a name such as `batch`.
    Named(Text),
    /// It may vary.
    Any,
}

/// An input or output.
pub struct Port {
    /// Its name.
    pub name: Text,
    /// The type of its elements.
    pub dtype: DType,
    /// Its axes, unless even their number may vary.
    pub shape: Option<List<Axis>>,
}

impl Port {
    pub(crate) fn new(ctx: &Context, info: &ValueInfo) -> Result<Self> {
        let dtype = if let ValueKind::Tensor(code) = info.kind { dtype_of(code) } else { None };
        let Some(dtype) = dtype else {
            bail!(Format, "input or output {} has no dtype", info.name)
        };
        let copy = |axis: &Axis| match axis {
            Axis::Fixed(len) => Ok(Axis::Fixed(*len)),
            Axis::Named(name) => Text::new(ctx, name.as_str()).map(Axis::Named),
            Axis::Any => Ok(Axis::Any),
        };
        let shape = info.shape.as_ref().map(|axes| List::collect(ctx, axes.iter().map(copy)));
        Ok(Self { name: Text::new(ctx, info.name.as_str())?, dtype, shape: shape.transpose()? })
    }

    /// Refuses what this input cannot be.
    pub(crate) fn check(&self, dtype: DType, shape: &[usize]) -> Result<()> {
        let admits = |(axis, len): (&Axis, &usize)| !matches!(axis, Axis::Fixed(it) if it != len);
        let fits = self
            .shape
            .as_ref()
            .is_none_or(|axes| axes.len() == shape.len() && axes.iter().zip(shape).all(admits));
        let (name, given) = (&self.name, Description(dtype, shape));
        ensure!(fits && dtype == self.dtype, "input {name} must be {self}, not {given}");
        Ok(())
    }
}

/// Prints the dtype and shape: `int64[batch, 128, ?]`.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(axes) = &self.shape else { return write!(f, "{} of any shape", self.dtype) };
        write!(f, "{}[", self.dtype)?;
        for (index, axis) in axes.iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            match axis {
                Axis::Fixed(len) => write!(f, "{len}")?,
                Axis::Named(name) => write!(f, "{:.100}", name.as_str())?,
                Axis::Any => f.write_str("?")?,
            }
        }
        f.write_str("]")
    }
}
