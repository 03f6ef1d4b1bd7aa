//! Finds numbers or strings in a list that a file gives.

use tensorscope_base::{DType, Element, Result, ensure, with_element};
use tensorscope_core::{Context, Dims, List};
use tensorscope_ops::order::sort_scalars;

use super::{is_strings, tensor_of};
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::{Value, ValueKind};

/// What can be compared with what.
#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Integers,
    Floats,
    Strings,
}

impl ItemKind {
    pub fn of(items: &Value) -> Self {
        Self::new(is_strings(items), tensor_of(items).dtype())
    }

    fn new(are_strings: bool, dtype: DType) -> Self {
        match (are_strings, dtype.is_float()) {
            (true, _) => Self::Strings,
            (_, true) => Self::Floats,
            _ => Self::Integers,
        }
    }

    pub fn require(self, found: Self) -> Result<()> {
        let name = |kind| ["integers", "floats", "strings"][kind as usize];
        ensure!(self == found, "its keys are {}, but it is given {}", name(self), name(found));
        Ok(())
    }
}

/// A list of keys, in order of their codes.
pub struct Keys {
    pub kind: ItemKind,
    /// Each key's code and place.
    entries: List<(i64, usize)>,
}

/// An integer that is the same for equal numbers, and for every NaN.
fn code<T: Element>(key: T) -> i64 {
    match key.cast::<f64>() {
        _ if !T::DTYPE.is_float() => key.cast(),
        float if float.is_nan() => -1,
        float => (float + 0.0).to_bits() as i64,
    }
}

impl Keys {
    pub fn new(ctx: &Context, keys: &Value) -> Result<Self> {
        let tensor = tensor_of(keys);
        let mut entries = with_element!(tensor.dtype(), T => {
            let places = elements::<T>(tensor).iter().enumerate();
            List::collect(ctx, places.map(|(place, &key)| Ok((code(key), place))))?
        });
        sort_scalars(&mut entries, &ctx.progress())?;
        Ok(Self { kind: ItemKind::of(keys), entries })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The places that hold a key, in ascending order.
    pub fn places<T: Element>(&self, key: T) -> impl DoubleEndedIterator<Item = usize> {
        let code = code(key);
        let [start, end] = [false, true].map(|is_end| {
            self.entries.partition_point(|it| it.0 < code || (is_end && it.0 == code))
        });
        self.entries[start..end].iter().map(|it| it.1)
    }
}

/// The place of each element among some keys. One that is not there gets their count.
pub struct KeyLookup {
    pub keys: Keys,
    pub rules: LookupRules,
}

/// ONNX Runtime's operators differ in these.
#[derive(Clone, Copy, Default)]
pub struct LookupRules {
    /// Whether the last of a repeated key counts, and not the first.
    pub takes_last: bool,
    pub finds_nan: bool,
    pub refuses_unknown: bool,
}

impl KeyLookup {
    fn place<T: Element>(&self, key: T) -> Result<usize> {
        let mut places = self.keys.places(key);
        let place = if self.rules.takes_last { places.next_back() } else { places.next() };
        let place = place.filter(|_| self.rules.finds_nan || !key.cast::<f64>().is_nan());
        let is_allowed = place.is_some() || !self.rules.refuses_unknown;
        ensure!(is_allowed, "its input has an unknown category, and its zeros is 0");
        Ok(place.unwrap_or(self.keys.count()))
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<()> {
        self.keys
            .kind
            .require(ItemKind::new(inputs.kind(0)? == ValueKind::Strings, inputs.dtype(0)?))
    }
}

impl Operator for KeyLookup {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        self.check(call)?;
        let (x, progress) = (call.input(0)?, ctx.progress());
        let mut places = ctx.uninit(DType::Int64, x.shape())?;
        with_element!(x.dtype(), T => {
            for (place, &key) in places.fresh::<i64>().iter_mut().zip(elements::<T>(x)) {
                progress.advance(16)?;
                *place = self.place(key)? as i64;
            }
        });
        call.output(places)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        self.check(plan)?;
        plan.output(DType::Int64, &Dims::from_slice(plan.shape(0)?))
    }
}
