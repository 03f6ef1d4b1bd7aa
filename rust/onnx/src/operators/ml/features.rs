//! Operators that scale, fill, choose and join numeric features.

use tensorscope_base::{DType, Result, Scalar, bail, ensure, error};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::{movement, views};

use super::attributes::{self, NumberList};
use super::{samples, tensor_of, with_nan_lowest};
use crate::framework::{
    Composite, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, Term, built, composed,
};
use crate::operators::reductions::Statistic;

/// How many values a list needs to have one for each feature. ONNX Runtime repeats it along the
/// elements of a tensor with more than two axes, and still takes its length from the second.
fn feature_count(shape: &[usize]) -> usize {
    shape.get(1).or(shape.first()).copied().unwrap_or(1)
}

/// What `map` makes of `x` in rows of `width` elements, in the shape of `x`.
fn in_rows_of<'s, 'a>(
    x: Term<'s, 'a>,
    width: usize,
    map: impl FnOnce(Term<'s, 'a>) -> Result<Term<'s, 'a>>,
) -> Result<Term<'s, 'a>> {
    let shape = x.shape();
    if shape.len() == 2 {
        return map(x);
    }
    map(x.reshape(&[shape.iter().product::<usize>() / width, width])?)?.reshape(&shape)
}

struct Binarizer {
    threshold: f64,
}

pub fn binarizer(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    composed(Binarizer { threshold: spec.float("threshold")?.unwrap_or(0.0).into() })
}

impl Composite for Binarizer {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        let dtype = x.dtype();
        let x = x.cast(if dtype == DType::Float32 { dtype } else { DType::Float64 })?;
        steps.output(0, x.binary(BinaryOp::Greater, self.threshold)?.cast(dtype)?)
    }
}

struct Scaler {
    offset: NumberList<f32>,
    scale: NumberList<f32>,
}

pub fn scaler(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let scale = NumberList::required(spec, "scale")?;
    composed(Scaler { offset: NumberList::exactly(spec, "offset", scale.len())?, scale })
}

impl Composite for Scaler {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, width) = (steps.take(0)?, self.scale.len());
        let features = feature_count(&x.shape());
        ensure!(
            width == 1 || width == features,
            "it scales {width} features, but a row has {features}"
        );
        let dtype = if x.dtype() == DType::Float64 { DType::Float64 } else { DType::Float32 };
        let term = |list: &NumberList<f32>| steps.constant(list.tensor())?.cast(dtype);
        let y = in_rows_of(x.cast(dtype)?, width, |x| {
            x.minus(term(&self.offset)?)?.times(term(&self.scale)?)
        })?;
        steps.output(0, y.cast(DType::Float32)?)
    }
}

struct Imputer {
    replaced: Scalar,
    /// One for each feature. Of any other number, ONNX Runtime uses the first.
    imputed: Tensor,
}

pub fn imputer(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let imputed = attributes::items(spec, &["imputed_value_floats", "imputed_value_int64s"])?;
    ensure!(imputed.kind().is_numbers(), "it imputes numbers, not strings");
    let imputed = tensor_of(&imputed).clone();
    let replaced = match imputed.dtype().is_float() {
        true => Scalar::Float(spec.float("replaced_value_float")?.unwrap_or(0.0).into()),
        false => Scalar::Int(spec.int("replaced_value_int64")?.unwrap_or(0)),
    };
    composed(Imputer { replaced, imputed })
}

impl Composite for Imputer {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, mut imputed) = (steps.take(0)?, steps.constant(&self.imputed)?);
        let dtype = x.dtype();
        ensure!(
            dtype.is_float() == imputed.dtype().is_float(),
            "it cannot impute {} in {dtype}",
            imputed.dtype()
        );
        if self.imputed.size() != feature_count(&x.shape()) {
            imputed = imputed.narrow(0, 0, 1)?;
        }
        let y = in_rows_of(x, imputed.shape()[0], |x| {
            let is_missing = match self.replaced {
                Scalar::Float(it) if it.is_nan() => x.clone().unary(UnaryOp::IsNan)?,
                replaced => x.clone().binary(BinaryOp::Equal, steps.full(replaced, dtype, &[])?)?,
            };
            is_missing.select(imputed.cast(dtype)?, x)
        });
        steps.output(0, y?)
    }
}

/// Divides each row by a statistic of it, unless that is zero.
struct Normalizer(Statistic);

pub fn normalizer(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let norms = [("MAX", Statistic::Max), ("L1", Statistic::Sum), ("L2", Statistic::L2)];
    composed(Normalizer(spec.choice("norm", &norms)?))
}

impl Composite for Normalizer {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let shape = steps.input(0)?.shape();
        let x = samples(steps)?.cast(DType::Float32)?;
        if shape.contains(&0) {
            return steps.output(0, x.reshape(&shape)?);
        }
        let terms = match self.0 {
            Statistic::Max => with_nan_lowest(x.clone())?,
            Statistic::Sum => x.clone().unary(UnaryOp::Abs)?,
            _ => x.clone(),
        };
        let norm = terms.reduce(self.0, &[1])?;
        let divisor = norm.clone().binary(BinaryOp::NotEqual, 0.0)?.select(norm, 1.0)?;
        steps.output(0, x.over(divisor)?.reshape(&shape)?)
    }
}

/// The numbers or strings at some places along the last axis. A vector gives one row.
pub struct Extractor;

impl Composite for Extractor {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (mut x, places) = (steps.input(0)?, steps.input(1)?);
        ensure!(!places.is_strings(), "its indices cannot be strings");
        let (are_strings, count) = (x.is_strings(), places.shape().iter().product());
        if let [len] = *x.shape() {
            x = x.reshape(&[1, len])?;
        }
        let chosen = x.gather(-1, places.reshape(&[count])?)?;
        steps.output(0, if are_strings { chosen.marked_as_strings()? } else { chosen })
    }
}

/// Its inputs side by side as `float32`, each cut or padded with zeros to a width.
struct Vectorizer {
    widths: NumberList<i64>,
    total: usize,
}

pub fn vectorizer(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let widths = NumberList::<i64>::exactly(spec, "inputdimensions", spec.input_count())?;
    let total = widths.iter().try_fold(0usize, |sum, &it| sum.checked_add(it.try_into().ok()?));
    let total = total.ok_or_else(|| error!("its inputdimensions are negative or too large"))?;
    built(Vectorizer { widths, total })
}

impl Vectorizer {
    /// The rows of an input, and the elements in each.
    fn sides(inputs: &dyn Inputs, index: usize) -> Result<[usize; 2]> {
        match inputs.shape(index)? {
            [] => bail!("input {index} has no axes"),
            &[len] => Ok([1, len]),
            [rows, rest @ ..] => {
                Ok([*rows, rest.iter().fold(1, |all, &it| it.saturating_mul(all))])
            }
        }
    }

    fn output_shape(&self, inputs: &dyn Inputs) -> Result<[usize; 2]> {
        let [rows, _] = Self::sides(inputs, 0)?;
        for index in 1..inputs.count() {
            let [own, _] = Self::sides(inputs, index)?;
            ensure!(own == rows, "input {index} has {own} rows, but input 0 has {rows}");
        }
        Ok([rows, self.total])
    }
}

impl Operator for Vectorizer {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (joined, mut start) = (ctx.zeros(DType::Float32, &self.output_shape(call)?)?, 0);
        for (index, &width) in self.widths.iter().enumerate() {
            let sides = Self::sides(call, index)?;
            let kept = sides[1].min(width as usize);
            let part = views::reshape_to(ctx, call.input(index)?, &sides)?.narrow(1, 0, kept)?;
            movement::assign(ctx, &joined.narrow(1, start, kept)?, &part)?;
            start += width as usize;
        }
        call.output(joined)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::Float32, &self.output_shape(plan)?)
    }
}
