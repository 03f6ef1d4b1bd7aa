//! The options and inputs of a run, as `ModelRequest` writes them: a list of numbers, which refers
//! to tensors and strings in the order of two other lists.

use std::slice;
use std::sync::Arc;

use tensorscope_base::{DType, Result, bail};
use tensorscope_core::{Context, Dims, List, ReadOnly, Tensor, shape};
use tensorscope_onnx::{Given, Model, Port, PortKind, Sequence, Value, Vocabulary};
use tensorscope_ops::movement;

use crate::calls::files::TerminatedStrings;

// What starts a value, and what follows that.
const NOTHING: i64 = 0;
const TENSOR: i64 = 1;
/// Then a tensor or a shape.
const GIVEN_UP: i64 = 2;
/// A rank and lengths.
const SHAPE: i64 = 3;
/// Likewise.
const STRINGS: i64 = 4;
/// A count and the items.
const SEQUENCE: i64 = 5;
/// The keys and the values.
const MAP: i64 = 6;
/// A count and the numbers.
const LONGS: i64 = 7;
/// A count and their bits.
const DOUBLES: i64 = 8;

pub(super) struct RunRequest<'a> {
    pub seed: Option<u64>,
    pub max_loop_passes: Option<u64>,
    pub is_profiled: bool,
    model: &'a Model,
    /// A flag for each output, and then a value for each input and overridable initializer.
    outline: &'a [i64],
    tensors: slice::Iter<'a, Tensor>,
}

impl<'a> RunRequest<'a> {
    pub fn new(model: &'a Model, outline: &'a [i64], tensors: &'a [Tensor]) -> Self {
        let [has_seed, seed, max_loop_passes, is_profiled, ref outline @ ..] = *outline else {
            unreachable!("the options come first")
        };
        Self {
            seed: (has_seed != 0).then_some(seed as u64),
            max_loop_passes: (max_loop_passes > 0).then_some(max_loop_passes as u64),
            is_profiled: is_profiled != 0,
            model,
            outline,
            tensors: tensors.iter(),
        }
    }

    pub fn wanted(&mut self, ctx: &Context) -> Result<List<bool>> {
        List::collect(ctx, self.numbers(self.model.outputs().len()).iter().map(|&it| Ok(it != 0)))
    }

    pub fn values(
        &mut self,
        ctx: &Context,
        strings: TerminatedStrings,
        vocabulary: &mut Vocabulary,
    ) -> Result<List<Value>> {
        let mut strings = strings.iter();
        let mut next_id = || vocabulary.id(strings.next().expect("a string is listed").as_bytes());
        List::collect(ctx, self.ports().map(|port| self.value(ctx, port, &mut next_id)))
    }

    pub fn givens(&mut self, ctx: &Context) -> Result<List<Given>> {
        List::collect(ctx, self.ports().map(|port| self.given(port)))
    }

    fn ports(&self) -> impl Iterator<Item = &'a Port> + use<'a> {
        self.model.inputs().iter().chain(self.model.overridable())
    }

    fn value(
        &mut self,
        ctx: &Context,
        port: &Port,
        next_id: &mut dyn FnMut() -> Result<i64>,
    ) -> Result<Value> {
        Ok(match self.number() {
            NOTHING => Value::Nothing,
            TENSOR => self.tensor().clone().into(),
            GIVEN_UP => {
                self.number();
                Value::Growable(given_up(self.tensor()))
            }
            STRINGS => {
                let (mut ids, progress) =
                    (ctx.uninit(DType::Int64, &self.shape()?)?, ctx.progress());
                for id in ids.fresh::<i64>() {
                    progress.advance(64)?;
                    *id = next_id()?;
                }
                Value::Strings(ids)
            }
            SEQUENCE => {
                let items = (0..self.number()).map(|_| self.value(ctx, port, next_id));
                Value::Sequence(Sequence::collect(ctx, items)?)
            }
            MAP => {
                let keys = column(self.value(ctx, port, next_id)?, port.has_string_keys);
                let values = column(self.value(ctx, port, next_id)?, port.holds_strings);
                // Java's numbers take the dtype that the model declares.
                let values = match (values, port.dtype) {
                    (Value::Tensor(it), Some(dtype))
                        if it.dtype().is_integer() || dtype.is_float() =>
                    {
                        movement::contiguous(ctx, &it, dtype)?.into()
                    }
                    (values, _) => values,
                };
                Value::map(ctx, keys, values)?
            }
            tag @ (LONGS | DOUBLES) => {
                let count = self.number() as usize;
                let bits = ctx.tensor(self.numbers(count), &[count])?;
                if tag == LONGS { bits } else { bits.reinterpret(DType::Float64) }.into()
            }
            tag => unreachable!("no value starts with {tag}"),
        })
    }

    fn given(&mut self, port: &Port) -> Result<Given> {
        match (self.number(), port.dtype.filter(|_| port.kind == PortKind::Tensor)) {
            (NOTHING, _) => Ok(Given::nothing()),
            (TENSOR, _) => Ok(Given::value(self.tensor())),
            (GIVEN_UP, _) => self.given(port).map(Given::growable),
            (SHAPE, Some(dtype)) => Given::shape(dtype, &self.shape()?),
            _ => {
                bail!(State, "its sizes depend on the data in input {}, which is {port}", port.name)
            }
        }
    }

    fn numbers(&mut self, count: usize) -> &'a [i64] {
        self.outline.split_off(..count).expect("the outline is whole")
    }

    fn number(&mut self) -> i64 {
        self.numbers(1)[0]
    }

    fn shape(&mut self) -> Result<Dims> {
        let rank = self.number() as usize;
        shape::from_signed(self.numbers(rank))
    }

    fn tensor(&mut self) -> &'a Tensor {
        self.tensors.next().expect("a tensor is listed")
    }
}

/// The keys or values of a map. Those of an empty one come as integers, whatever is declared.
fn column(given: Value, is_of_strings: bool) -> Value {
    match given {
        Value::Tensor(ids) if is_of_strings && ids.size() == 0 => Value::Strings(ids),
        other => other,
    }
}

/// The tensor, which is writable only if nothing else can see the rest of its storage.
fn given_up(tensor: &Tensor) -> Tensor {
    // One reference is its handle's, and one is this call's.
    let is_alone = Arc::strong_count(tensor.storage()) == 2 && !tensor.storage().is_foreign();
    if is_alone { tensor.clone() } else { tensor.clone().read_only(ReadOnly::Shared) }
}
