//! Operators that look each element up among categories.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::Tensor;
use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::{creation, joining, movement};

use super::keys::{ItemKind, KeyLookup, Keys, LookupRules};
use super::{attributes, items_at, tensor_of, with_nan_lowest};
use crate::Value;
use crate::framework::{Composite, Operator, Spec, Steps, composed};

/// The value that goes with each key.
struct KeyedValues {
    lookup: KeyLookup,
    /// After that of each key comes the default.
    values: Value,
}

impl KeyedValues {
    fn new(spec: &Spec, keys: &Value, values: &Value, rules: LookupRules) -> Result<Self> {
        let (ctx, listed) = (spec.ctx(), tensor_of(values));
        let (count, needed) = (listed.size(), tensor_of(keys).size());
        ensure!(count == needed, "it has {needed} keys, but {count} values");
        let default = movement::astype(&ctx, &default(spec, values)?, listed.dtype())?;
        let all = joining::concat(&ctx, &[listed.clone(), default], 0)?;
        Ok(Self {
            lookup: KeyLookup { keys: Keys::new(&ctx, keys)?, rules },
            values: values.with_tensor(all),
        })
    }
}

/// A vector of the one value for an unknown key.
fn default(spec: &Spec, values: &Value) -> Result<Tensor> {
    let (ctx, kind) = (spec.ctx(), ItemKind::of(values));
    if let Some(stated) = attributes::optional_items(spec, &["default_tensor"])? {
        let fits = ItemKind::of(&stated) == kind && tensor_of(&stated).size() == 1;
        ensure!(fits, "the default {stated} does not suit the values {values}");
        return Ok(tensor_of(&stated).clone());
    }
    match kind {
        ItemKind::Integers => ctx.tensor(&[spec.int("default_int64")?.unwrap_or(-1)], &[1]),
        ItemKind::Floats => ctx.tensor(&[spec.float("default_float")?.unwrap_or(-0.0)], &[1]),
        ItemKind::Strings => {
            ctx.tensor(&[spec.string_id(spec.text("default_string")?.unwrap_or("_Unused"))?], &[1])
        }
    }
}

impl Composite for KeyedValues {
    fn compose(&self, steps: &Steps) -> Result<()> {
        steps.output(0, items_at(steps, &self.values, steps.take(0)?.then(&self.lookup)?)?)
    }
}

/// From strings to integers or back, whichever it is given.
struct TwoWay {
    from_strings: KeyedValues,
    from_integers: KeyedValues,
}

fn two_way(spec: &Spec, strings: &Value, integers: &Value) -> Result<Box<dyn Operator>> {
    let rules = LookupRules { takes_last: true, ..LookupRules::default() };
    composed(TwoWay {
        from_strings: KeyedValues::new(spec, strings, integers, rules)?,
        from_integers: KeyedValues::new(spec, integers, strings, rules)?,
    })
}

impl Composite for TwoWay {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let has_strings = steps.input(0)?.is_strings();
        if has_strings { &self.from_strings } else { &self.from_integers }.compose(steps)
    }
}

pub fn category_mapper(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let list = |name| attributes::items(spec, &[name]);
    two_way(spec, &list("cats_strings")?, &list("cats_int64s")?)
}

pub fn label_encoder(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    if spec.opset() == 1 {
        let classes = attributes::items(spec, &["classes_strings"])?;
        let places = creation::positions(&spec.ctx(), tensor_of(&classes).size())?;
        return two_way(spec, &classes, &places.into());
    }
    let keys =
        attributes::items(spec, &["keys_strings", "keys_int64s", "keys_floats", "keys_tensor"])?;
    let values = attributes::items(
        spec,
        &["values_strings", "values_int64s", "values_floats", "values_tensor"],
    )?;
    let rules = LookupRules { finds_nan: spec.opset() >= 4, ..LookupRules::default() };
    composed(KeyedValues::new(spec, &keys, &values, rules)?)
}

struct OneHotEncoder {
    lookup: KeyLookup,
    /// The place of each category.
    places: Tensor,
}

pub fn one_hot_encoder(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let categories = attributes::items(spec, &["cats_int64s", "cats_strings"])?;
    let keys = Keys::new(&spec.ctx(), &categories)?;
    let rules = LookupRules {
        takes_last: true,
        finds_nan: false,
        refuses_unknown: !spec.flag("zeros", true)?,
    };
    composed(OneHotEncoder {
        places: creation::positions(&spec.ctx(), keys.count())?,
        lookup: KeyLookup { keys, rules },
    })
}

impl Composite for OneHotEncoder {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let mut x = steps.take(0)?;
        if x.dtype().is_float() {
            // A cast alone would put NaN in category 0.
            x = with_nan_lowest(x)?.cast(DType::Int64)?;
        }
        let mut shape = x.shape();
        shape.push(1);
        let found = x.then(&self.lookup)?.reshape(&shape)?;
        let is_hot = found.binary(BinaryOp::Equal, steps.constant(&self.places)?)?;
        steps.output(0, is_hot.cast(DType::Float32)?)
    }
}
