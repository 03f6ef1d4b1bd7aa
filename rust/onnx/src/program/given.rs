//! The inputs and outputs of a forecast.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Layout, Tensor, shape};

use crate::{Value, ValueKind};

/// What is known of a value ahead of a run. A map is known by the tensor of its values.
#[derive(Clone)]
pub struct Given {
    pub(crate) kind: ValueKind,
    pub(crate) dtype: DType,
    pub(crate) layout: Layout,
    pub(crate) value: Option<Tensor>,
    /// The bytes of its storage, if a program allocates that for an output or frees it as an input.
    pub(crate) stored_len: usize,
}

impl Given {
    /// A row-major tensor whose elements are not known.
    pub fn shape(dtype: DType, shape: &[usize]) -> Result<Self> {
        shape::byte_size(dtype, shape)?;
        Ok(Self::new(ValueKind::Tensor, dtype, Layout::row_major(shape)))
    }

    /// This very tensor.
    pub fn value(tensor: &Tensor) -> Self {
        let described = Self::new(ValueKind::Tensor, tensor.dtype(), tensor.layout().clone());
        Self { value: Some(tensor.clone()), ..described }
    }

    /// This very value. Of a sequence or a map, only the kind is noted.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Tensor(tensor) => Self::value(tensor),
            Value::Growable(tensor) => Self::value(tensor).growable(),
            Value::Strings(ids) => {
                Self { kind: ValueKind::Strings, value: None, ..Self::value(ids) }
            }
            _ => Self { kind: value.kind(), ..Self::nothing() },
        }
    }

    /// An empty optional, or an input that is not given.
    pub fn nothing() -> Self {
        Self::new(ValueKind::Nothing, DType::Bool, Layout::row_major(&[0]))
    }

    /// Whether it is more than [nothing](Self::nothing).
    pub fn is_given(&self) -> bool {
        self.kind != ValueKind::Nothing
    }

    /// This tensor as one that the caller [gives up](Value::Growable).
    pub fn growable(self) -> Self {
        Self { kind: ValueKind::Growable, ..self }
    }

    pub(crate) fn new(kind: ValueKind, dtype: DType, layout: Layout) -> Self {
        Self { kind, dtype, layout, value: None, stored_len: 0 }
    }

    /// Whether both have one kind, dtype and shape.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.kind.shared() == other.kind.shared()
            && self.dtype == other.dtype
            && self.layout.shape == other.layout.shape
    }
}
