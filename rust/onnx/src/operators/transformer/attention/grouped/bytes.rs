//! A cache whose keys and values are quantised.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};

use crate::framework::{Spec, Term};
use crate::operators::transformer::lengths;

/// What a byte of the cache holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CacheEncoding {
    /// An `int8`.
    Whole,
    /// Two numbers, each raised by 8. The first is in the low bits.
    Nibbles,
}

impl CacheEncoding {
    pub fn new(spec: &Spec) -> Result<Option<Self>> {
        let kinds = [("NONE", false), ("PER_TENSOR", true), ("PER_CHANNEL", true)];
        let is_quantized = spec.choice("k_quant_type", &kinds)?;
        let is_alike = is_quantized == spec.choice("v_quant_type", &kinds)?;
        ensure!(is_alike, "it must quantise both keys and values, or neither");
        match spec.int("kv_cache_bit_width")?.unwrap_or(0) {
            _ if !is_quantized => Ok(None),
            8 => Ok(Some(Self::Whole)),
            4 => Ok(Some(Self::Nibbles)),
            other => bail!("attribute kv_cache_bit_width is {other}, not 4 or 8"),
        }
    }

    pub fn encode<'s, 'a>(self, x: Term<'s, 'a>, scales: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let [batch, heads, tokens, size] = lengths(&x, "key")?;
        let factors = by_channel(scales, heads, size)?.unary(UnaryOp::Reciprocal)?;
        let levels = x.cast(DType::Float32)?.times(factors)?.unary(UnaryOp::Round)?;
        let bound = if self == Self::Whole { 128.0 } else { 8.0 };
        let levels =
            levels.binary(BinaryOp::Maximum, -bound)?.binary(BinaryOp::Minimum, bound - 1.0)?;
        if self == Self::Whole {
            return levels.cast(DType::Int8);
        }
        let pairs = levels.plus(bound)?.reshape(&[batch, heads, tokens, size / 2, 2])?;
        let bytes = pairs.clone().narrow(4, 1, 1)?.times(16.0)?.plus(pairs.narrow(4, 0, 1)?)?;
        bytes.cast(DType::UInt8)?.reshape(&[batch, heads, tokens, size / 2])
    }

    /// Gives `float32`.
    pub fn decode<'s, 'a>(self, x: Term<'s, 'a>, scales: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let [batch, heads, tokens, mut size] = lengths(&x, "past")?;
        let mut levels = x.cast(DType::Float32)?;
        if self == Self::Nibbles {
            let bytes = levels.reshape(&[batch, heads, tokens, size, 1])?;
            let high = bytes.clone().over(16.0)?.unary(UnaryOp::Floor)?;
            let low = bytes.minus(high.clone().times(16.0)?)?;
            size *= 2;
            levels = low.concat(4, high)?.minus(8.0)?.reshape(&[batch, heads, tokens, size])?;
        }
        levels.times(by_channel(scales, heads, size)?)
    }
}

/// One scale, or one for each element of each head, in a shape that broadcasts to a cache.
fn by_channel<'s, 'a>(scales: Term<'s, 'a>, heads: usize, size: usize) -> Result<Term<'s, 'a>> {
    let shape = if scales.layout().size() == 1 { [1; 3] } else { [heads, 1, size] };
    scales.cast(DType::Float32)?.reshape(&shape)
}
