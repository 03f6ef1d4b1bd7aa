//! A model's inputs and outputs, as its file declares them.

use std::fmt;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Description, List};

use crate::proto::{STRING, ValueInfo, dtype_of};
use crate::{Text, Value, ValueKind};

/// What a model says about the length of an axis.
pub enum DeclaredAxis {
    /// It is always this.
    Fixed(usize),
    /// It may vary, and has a name such as `batch`.
    Named(Text),
    /// It may vary.
    Any,
}

/// What sort of value a model declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are those of `Value`")]
pub enum PortKind {
    Tensor,
    Strings,
    /// Of tensors, or of maps.
    Sequence,
    Map,
    /// It is declared by name alone.
    Unstated,
}

/// An input or output.
pub struct Port {
    /// Its name.
    pub name: Text,
    /// Its sort.
    pub kind: PortKind,
    /// Whether it may be nothing.
    pub is_optional: bool,
    /// The type of the numbers that it is or holds, if that is stated.
    pub dtype: Option<DType>,
    /// Whether it is or holds strings.
    pub holds_strings: bool,
    /// Whether it is or holds maps whose keys are strings.
    pub has_string_keys: bool,
    has_maps: bool,
    /// The axes of the tensors that it is or holds, unless even their number may vary.
    pub shape: Option<List<DeclaredAxis>>,
}

impl Port {
    pub(crate) fn new(ctx: &Context, info: &ValueInfo) -> Result<Self> {
        let copy = |axis: &DeclaredAxis| match axis {
            DeclaredAxis::Fixed(len) => Ok(DeclaredAxis::Fixed(*len)),
            DeclaredAxis::Named(name) => Text::new(ctx, name.as_str()).map(DeclaredAxis::Named),
            DeclaredAxis::Any => Ok(DeclaredAxis::Any),
        };
        let shape = info.shape.as_ref().map(|axes| List::collect(ctx, axes.iter().map(copy)));
        Ok(Self {
            name: Text::new(ctx, info.name.as_str())?,
            kind: match (info.kind, info.code) {
                (PortKind::Tensor, STRING) => PortKind::Strings,
                (PortKind::Tensor, 0) => PortKind::Unstated,
                (kind, _) => kind,
            },
            is_optional: info.is_optional,
            dtype: dtype_of(info.code),
            holds_strings: info.code == STRING,
            has_string_keys: info.has_string_keys,
            has_maps: info.has_maps,
            shape: shape.transpose()?,
        })
    }

    /// Refuses what this input cannot be.
    pub(crate) fn check_value(&self, value: &Value) -> Result<()> {
        let holds = |it: &Value| it.tensor().is_some_and(|ids| self.holds(it.kind(), ids.dtype()));
        let fits = match (self.kind, value) {
            (PortKind::Sequence, Value::Sequence(items)) => items.first().is_none_or(holds),
            (PortKind::Map, Value::Map(map)) => holds(&map.values),
            (_, Value::Sequence(_) | Value::Map(_)) => self.kind == PortKind::Unstated,
            (_, Value::Nothing) => true,
            (_, Value::Tensor(it) | Value::Growable(it) | Value::Strings(it)) => {
                return self.check(value.kind(), it.dtype(), it.shape());
            }
        };
        let held = match value {
            Value::Sequence(items) => items.first(),
            Value::Map(map) => Some(&map.values),
            _ => None,
        };
        let of = held.map_or(String::new(), |it| format!(" of {it}"));
        ensure!(fits, "input {} must be {self}, not {value}{of}", self.name);
        Ok(())
    }

    /// The same for a tensor, of numbers or strings, or for nothing.
    pub(crate) fn check(&self, kind: ValueKind, dtype: DType, shape: &[usize]) -> Result<()> {
        let admits = |(axis, len): (&DeclaredAxis, &usize)| match axis {
            DeclaredAxis::Fixed(fixed) => fixed == len,
            _ => true,
        };
        let has_shape = |axes: &List<DeclaredAxis>| {
            axes.len() == shape.len() && axes.iter().zip(shape).all(admits)
        };
        let fits = !matches!(self.kind, PortKind::Sequence | PortKind::Map)
            && self.holds(kind, dtype)
            && self.shape.as_ref().is_none_or(has_shape);
        let name = &self.name;
        match kind {
            _ if fits => Ok(()),
            ValueKind::Nothing => Ok(()),
            ValueKind::Strings => bail!("input {name} must be {self}, not string{shape:?}"),
            _ => bail!("input {name} must be {self}, not {}", Description(dtype, shape)),
        }
    }

    fn holds(&self, kind: ValueKind, dtype: DType) -> bool {
        match kind {
            ValueKind::Strings => self.dtype.is_none(),
            _ => !self.holds_strings && self.dtype.map_or(!dtype.is_complex(), |own| own == dtype),
        }
    }
}

/// Prints the type and shape: `int64[batch, 128, ?]`.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element =
            self.dtype.map_or(if self.holds_strings { "string" } else { "anything" }, DType::name);
        let axes = match (self.kind, &self.shape) {
            (PortKind::Sequence, _) if self.has_maps => {
                return write!(f, "a sequence of maps to {element}");
            }
            (PortKind::Sequence, _) => return write!(f, "a sequence of {element}"),
            (PortKind::Map, _) => return write!(f, "a map to {element}"),
            (_, None) => return write!(f, "{element} of any shape"),
            (_, Some(axes)) => axes,
        };
        write!(f, "{element}[")?;
        for (index, axis) in axes.iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            match axis {
                DeclaredAxis::Fixed(len) => write!(f, "{len}")?,
                DeclaredAxis::Named(name) => write!(f, "{:.100}", name.as_str())?,
                DeclaredAxis::Any => f.write_str("?")?,
            }
        }
        f.write_str("]")
    }
}
