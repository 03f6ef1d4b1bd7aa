//! `Cast` from strings and to them, with numbers written as ONNX Runtime writes them.

use tensorscope_base::{DType, Element, Result, Scalar, bail, with_element};
use tensorscope_core::{Context, Tensor};
use tensorscope_io::parsing::Quoted;

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::{Value, ValueKind, Vocabulary};

/// The work of one conversion, in simple operations.
const WORK: usize = 256;

/// Input 0 as strings.
pub struct CastToStrings;

impl Operator for CastToStrings {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        if call.kind(0)? == ValueKind::Strings {
            return call.output(call.value(0)?.clone());
        }
        let (x, progress) = (call.input(0)?, ctx.progress());
        let mut ids = ctx.uninit(DType::Int64, x.shape())?;
        for (id, at) in ids.fresh::<i64>().iter_mut().zip(x.layout().offsets()) {
            progress.advance(WORK)?;
            let number = with_element!(x.dtype(), T => x.data::<T>()[at].to_scalar());
            *id = call.vocabulary().id(formatted(number).as_bytes())?;
        }
        call.output(Value::Strings(ids))
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        bail!(State, "its sizes depend on the data, of which it makes strings")
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// A float has eight significant digits, as C's `%.8g` gives them.
fn formatted(number: Scalar) -> String {
    let Scalar::Float(float) = number else {
        return number.as_integer().unwrap_or(i128::from(number == Scalar::Bool(true))).to_string();
    };
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{float:.7e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, it)| Some((digits, it.parse::<i32>().ok()?)))
    {
        None if float.is_nan() => "NaN".into(),
        None => scientific.to_uppercase(),
        Some((_, exponent @ -4..8)) => trimmed(&format!("{float:.*}", (7 - exponent) as usize)),
        Some((digits, exponent)) => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

/// The numbers that strings stand for.
pub fn parse(ctx: &Context, ids: &Tensor, vocabulary: &Vocabulary, dtype: DType) -> Result<Tensor> {
    let (mut numbers, progress) = (ctx.uninit(dtype, ids.shape())?, ctx.progress());
    for (index, &id) in ids.view().iter().enumerate() {
        let text = vocabulary.text(id)?;
        progress.advance(WORK + text.len())?;
        let word = str::from_utf8(text).unwrap_or_default().trim();
        let integer = word.parse().map(Scalar::Int).or_else(|_| word.parse().map(Scalar::UInt));
        let Some(number) = integer.ok().or_else(|| word.parse().ok().map(Scalar::Float)) else {
            bail!("the string {} is not a number", Quoted(text));
        };
        with_element!(dtype, T => numbers.fresh::<T>()[index] = T::from_scalar(number));
    }
    Ok(numbers)
}
