//! What flows between the nodes of a model.

mod sequence;
mod vocabulary;

use std::fmt;
use std::sync::Arc;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Charge, Context, Description, Tensor};

pub use self::sequence::Sequence;
pub use self::vocabulary::Vocabulary;

/// An input or output of a model or of a node.
pub enum Value {
    /// Numbers.
    Tensor(Tensor),
    /// Numbers that the caller gave up, such as a key-value cache. If the tensor is writable,
    /// nothing else uses the rest of its storage, and `Concat` may append there. Only one value
    /// has that right: a clone is a plain [`Self::Tensor`].
    Growable(Tensor),
    /// An `int64` tensor of ids in the run's [`Vocabulary`]. Equal strings have equal ids.
    Strings(Tensor),
    /// A list of tensors, of numbers or strings.
    Sequence(Sequence),
    /// Keys with their values.
    Map(Arc<Map>),
    /// An empty optional, or an input that is not given.
    Nothing,
}

/// Which sort of [`Value`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are those of `Value`")]
pub enum ValueKind {
    Tensor,
    Growable,
    Strings,
    Sequence,
    Map,
    Nothing,
}

impl ValueKind {
    /// Whether it is a tensor of numbers.
    #[inline]
    pub fn is_numbers(self) -> bool {
        matches!(self, Self::Tensor | Self::Growable)
    }

    /// The kind of a clone.
    pub(crate) fn shared(self) -> Self {
        if self == Self::Growable { Self::Tensor } else { self }
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tensor | Self::Growable => "a tensor of numbers",
            Self::Strings => "strings",
            Self::Sequence => "a sequence",
            Self::Map => "a map",
            Self::Nothing => "nothing",
        })
    }
}

/// A map, or a sequence of maps with the same keys.
pub struct Map {
    /// A vector of `int64` or of strings.
    pub keys: Value,
    /// A vector of numbers or strings, one for each key. A matrix stands for a map for each row.
    pub values: Value,
    _charge: Charge,
}

impl Map {
    /// What one allocates, with its counts of references.
    pub(crate) const BYTES: u64 = (size_of::<Self>() + 2 * size_of::<usize>()) as u64;
}

impl Value {
    /// A [`Map`]. A matrix needs a key, or its rows would take no memory here and much in Java.
    pub fn map(ctx: &Context, keys: Self, values: Self) -> Result<Self> {
        let fits = keys.tensor().zip(values.tensor()).is_some_and(|(keys, values)| {
            let is_paired =
                matches!(values.shape(), [len] | [_, len @ (1..)] if keys.shape() == [*len]);
            is_paired && keys.dtype() == DType::Int64
        });
        ensure!(fits, "the keys {keys} and the values {values} do not make a map");
        Ok(Self::Map(Arc::new(Map { keys, values, _charge: ctx.charge(Map::BYTES)? })))
    }

    /// Its sort.
    #[inline]
    pub fn kind(&self) -> ValueKind {
        match self {
            Self::Tensor(_) => ValueKind::Tensor,
            Self::Growable(_) => ValueKind::Growable,
            Self::Strings(_) => ValueKind::Strings,
            Self::Sequence(_) => ValueKind::Sequence,
            Self::Map(_) => ValueKind::Map,
            Self::Nothing => ValueKind::Nothing,
        }
    }

    /// Its numbers, or the ids of its strings.
    #[inline]
    pub fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor) | Self::Growable(tensor) | Self::Strings(tensor) => Some(tensor),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn tensor_mut(&mut self) -> Option<&mut Tensor> {
        match self {
            Self::Tensor(tensor) | Self::Growable(tensor) | Self::Strings(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// [`Self::tensor`], by value.
    #[inline]
    pub fn into_tensor(self) -> Option<Tensor> {
        match self {
            Self::Tensor(tensor) | Self::Growable(tensor) | Self::Strings(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// Strings if this is strings, and else numbers.
    pub fn with_tensor(&self, tensor: Tensor) -> Self {
        if let Self::Strings(_) = self { Self::Strings(tensor) } else { Self::Tensor(tensor) }
    }

    /// A clone that takes over the right to grow.
    pub(crate) fn hand_over(&mut self) -> Self {
        let shared = self.clone();
        std::mem::replace(self, shared)
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        match self {
            Self::Tensor(tensor) | Self::Growable(tensor) => Self::Tensor(tensor.clone()),
            Self::Strings(ids) => Self::Strings(ids.clone()),
            Self::Sequence(sequence) => Self::Sequence(sequence.clone()),
            Self::Map(map) => Self::Map(map.clone()),
            Self::Nothing => Self::Nothing,
        }
    }
}

impl From<Tensor> for Value {
    #[inline]
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(it) | Self::Growable(it) => Description(it.dtype(), it.shape()).fmt(f),
            Self::Strings(ids) => write!(f, "string{:?}", ids.shape()),
            other => other.kind().fmt(f),
        }
    }
}
