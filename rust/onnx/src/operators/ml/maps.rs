//! Operators that make maps, or make tensors of them.

use std::sync::Arc;

use tensorscope_base::{
    DType, Element, Progress, Result, Scalar, bail, ensure, error, with_element,
};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::order::sort_scalars;
use tensorscope_ops::{transfer, views};

use super::keys::{ItemKind, Keys};
use super::labels::ClassLabels;
use super::{attributes, is_strings, sides, tensor_of};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, built};
use crate::{Map, Value, Vocabulary};

/// A map from the labels to each row of scores.
struct ZipMap(ClassLabels);

pub fn zip_map(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    built(ZipMap(ClassLabels::read(spec)?))
}

impl ZipMap {
    fn sides(&self, inputs: &dyn Inputs) -> Result<[usize; 2]> {
        let ([rows, columns], labels) = (sides(inputs.shape(0)?)?, self.0.count());
        ensure!(columns == labels, "it has {labels} labels, but a row has {columns} scores");
        let dtype = inputs.dtype(0)?;
        ensure!(dtype == DType::Float32, "its scores must be float32, not {dtype}");
        Ok([rows, columns])
    }
}

impl Operator for ZipMap {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let scores = views::reshape_to(ctx, call.input(0)?, &self.sides(call)?)?;
        call.output(Value::map(ctx, self.0.0.clone(), scores.into())?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.reshaped(0, &self.sides(plan)?)?;
        plan.mark_map();
        Ok(())
    }
}

/// Input 0, which must be a single map.
fn single_map(call: &NodeCall) -> Result<Arc<Map>> {
    match call.value(0)? {
        Value::Map(map) if tensor_of(&map.values).rank() == 1 => Ok(map.clone()),
        Value::Map(_) => bail!("it needs one map, not a sequence of maps"),
        other => bail!("it needs a map, not {other}"),
    }
}

/// The elements of a vector, which may be a view.
fn each<T: Element>(items: &Value) -> impl Iterator<Item = T> {
    let tensor = tensor_of(items);
    tensor.layout().offsets().map(|at| tensor.data::<T>()[at])
}

fn no_forecast() -> Result<()> {
    bail!(State, "its sizes depend on the contents of a map")
}

/// One row with the value for each key of a list, and zeros or empty strings for the rest.
struct DictVectorizer(Keys);

pub fn dict_vectorizer(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let keys = attributes::items(spec, &["string_vocabulary", "int64_vocabulary"])?;
    built(DictVectorizer(Keys::new(&spec.ctx(), &keys)?))
}

impl Operator for DictVectorizer {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (map, progress) = (single_map(call)?, ctx.progress());
        self.0.kind.require(ItemKind::of(&map.keys))?;
        let blank = if is_strings(&map.values) { call.vocabulary().id(b"")? } else { 0 };
        let mut row = ctx.uninit(tensor_of(&map.values).dtype(), &[1, self.0.count()])?;
        with_element!(row.dtype(), T => {
            let row = row.fresh::<T>();
            row.fill(blank.cast());
            for (key, value) in each::<i64>(&map.keys).zip(each::<T>(&map.values)) {
                progress.advance(16)?;
                for place in self.0.places(key) {
                    progress.advance(1)?;
                    row[place] = value;
                }
            }
        });
        call.output(map.values.with_tensor(row))
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        no_forecast()
    }
}

/// One row with the values of a map from integers, converted, in the order of their keys.
struct CastMap {
    to: ItemKind,
    /// The length of the row, if each key is the place of its value.
    sparse_len: Option<usize>,
}

pub fn cast_map(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let kinds = [
        ("TO_FLOAT", ItemKind::Floats),
        ("TO_INT64", ItemKind::Integers),
        ("TO_STRING", ItemKind::Strings),
    ];
    let is_sparse = spec.choice("map_form", &[("DENSE", false), ("SPARSE", true)])?;
    let sparse_len = is_sparse.then(|| spec.positive("max_map", Some(1))).transpose()?;
    built(CastMap { to: spec.choice("cast_to", &kinds)?, sparse_len })
}

impl CastMap {
    /// What ONNX Runtime pads strings with.
    const PADDING: &[u8] = b"0.f";

    fn convert(
        &self,
        value: Scalar,
        from: ItemKind,
        vocabulary: &mut Vocabulary,
    ) -> Result<Scalar> {
        match (from == ItemKind::Strings, self.to == ItemKind::Strings) {
            (false, true) => {
                vocabulary.id(format!("{:.6}", f64::from_scalar(value)).as_bytes()).map(Scalar::Int)
            }
            (true, false) => {
                let text =
                    str::from_utf8(vocabulary.text(i64::from_scalar(value))?).unwrap_or("").trim();
                let number =
                    text.parse().map(Scalar::Int).or_else(|_| text.parse().map(Scalar::Float));
                number.map_err(|_| error!("\"{text:.100}\" is not a number"))
            }
            _ => Ok(value),
        }
    }

    fn row<T: Element>(
        &self,
        ctx: &Context,
        map: &Map,
        vocabulary: &mut Vocabulary,
    ) -> Result<Tensor> {
        let (values, progress) = (tensor_of(&map.values), ctx.progress());
        let mut order = ctx.scratch::<[i64; 2]>(values.size())?;
        for (place, (entry, key)) in order.iter_mut().zip(each::<i64>(&map.keys)).enumerate() {
            ensure!(key >= 0 || self.sparse_len.is_none(), "the key {key} is not a place in a row");
            *entry = [key, place as i64];
        }
        sort_scalars(&mut order, &progress)?;
        let padding = if self.to == ItemKind::Strings { vocabulary.id(Self::PADDING)? } else { 0 };
        let len = self.sparse_len.unwrap_or(order.len());
        let mut row = ctx.uninit(T::DTYPE, &[1, len])?;
        ctx.for_each_chunk(row.fresh::<T>(), Progress::STEP, |_, chunk| {
            chunk.fill(padding.cast())
        })?;
        for (rank, &[key, source]) in order.iter().enumerate() {
            progress.advance(64)?;
            let place = if self.sparse_len.is_some() { key as usize } else { rank };
            if let Some(element) = row.fresh::<T>().get_mut(place) {
                let value = transfer::get(values, &[source])?;
                *element =
                    T::from_scalar(self.convert(value, ItemKind::of(&map.values), vocabulary)?);
            }
        }
        Ok(row)
    }
}

impl Operator for CastMap {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let map = single_map(call)?;
        ItemKind::Integers.require(ItemKind::of(&map.keys))?;
        let row = match self.to {
            ItemKind::Floats => self.row::<f32>(ctx, &map, &mut call.vocabulary())?,
            _ => self.row::<i64>(ctx, &map, &mut call.vocabulary())?,
        };
        call.output(if self.to == ItemKind::Strings { Value::Strings(row) } else { row.into() })
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        no_forecast()
    }
}
