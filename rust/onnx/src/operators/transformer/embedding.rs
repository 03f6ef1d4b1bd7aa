//! The first layer of BERT: three embeddings, added and normalised.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_ops::elementwise::BinaryOp;

use super::{lengths, shaped, widened};
use crate::framework::{Composite, Operator, Spec, Steps, Term, composed};
use crate::operators::dense::LayerNorm;
use crate::operators::reductions::Statistic;

/// Output 1 counts each row's tokens in the mask, and output 2 is the sum before the norm.
struct EmbedNorm {
    norm: LayerNorm,
    /// Whether the tables, gamma and beta are bytes, each with one scale and zero point.
    is_quantized: bool,
}

const IDS: usize = 0;
const SEGMENT_IDS: usize = 1;
const WORDS: usize = 2;
const POSITIONS: usize = 3;
const SEGMENTS: usize = 4;
const GAMMA: usize = 5;
const BETA: usize = 6;
const MASK: usize = 7;
/// Only the form for floats has this.
const POSITION_IDS: usize = 8;
/// How many inputs after a quantised one its scale comes, and its zero point.
const TO_SCALE: usize = 6;
const TO_ZERO_POINT: usize = 11;

pub(super) fn of_floats(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    EmbedNorm::build(spec, false)
}

pub(super) fn of_bytes(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    EmbedNorm::build(spec, true)
}

impl EmbedNorm {
    fn build(spec: &Spec, is_quantized: bool) -> Result<Box<dyn Operator>> {
        let is_paired = spec.has_input(SEGMENT_IDS) == spec.has_input(SEGMENTS);
        ensure!(is_paired, "it must have both segment_ids and segment_embedding, or neither");
        let norm = LayerNorm::new(-1, true, spec.float_or("epsilon", 1e-12)?);
        composed(Self { norm, is_quantized })
    }

    /// The floats that a part of an input stands for.
    fn floats<'s, 'a>(
        &self,
        steps: &'s Steps<'a>,
        index: usize,
        part: Term<'s, 'a>,
    ) -> Result<Term<'s, 'a>> {
        if !self.is_quantized {
            return widened(part);
        }
        let scalar = |distance| steps.input(index + distance)?.reshape(&[])?.cast(DType::Float32);
        part.cast(DType::Float32)?.minus(scalar(TO_ZERO_POINT)?)?.times(scalar(TO_SCALE)?)
    }
}

impl Composite for EmbedNorm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let ids @ [batch, tokens] = lengths(&steps.input(IDS)?, "input_ids")?;
        let [_, width] = lengths(&steps.input(WORDS)?, "word_embedding")?;
        let dtype = steps.input(if self.is_quantized { WORDS + TO_SCALE } else { WORDS })?.dtype();
        let table = |index| {
            let [rows, _] = lengths(&steps.input(index)?, "embeddings")?;
            shaped(steps.input(index)?, "embeddings", &[rows, width])
        };
        let look_up = |index, rows| {
            let rows = steps.input(rows)?;
            rows.layout().broadcast_to(&ids)?;
            self.floats(steps, index, table(index)?.gather(0, rows)?)
        };
        let positions = match steps.has(POSITION_IDS) && !self.is_quantized {
            true => look_up(POSITIONS, POSITION_IDS)?,
            false => self.floats(steps, POSITIONS, table(POSITIONS)?.narrow(0, 0, tokens)?)?,
        };
        let mut sum = look_up(WORDS, IDS)?.plus(positions)?;
        if steps.has(SEGMENTS) {
            sum = sum.plus(look_up(SEGMENTS, SEGMENT_IDS)?)?;
        }
        if steps.wants(2) {
            steps.output(2, sum.clone().cast(dtype)?)?;
        }
        let vector =
            |index, name| self.floats(steps, index, shaped(steps.input(index)?, name, &[width])?);
        let y = steps.apply(&self.norm, [sum, vector(GAMMA, "gamma")?, vector(BETA, "beta")?])?;
        steps.output(0, y.cast(dtype)?)?;
        if !steps.wants(1) {
            return Ok(());
        }
        let Some(mask) = steps.optional(MASK)? else {
            return steps.output(1, steps.full(Scalar::Int(0), DType::Int32, &[batch])?);
        };
        let ones = shaped(mask, "mask", &ids)?.binary(BinaryOp::Equal, 1.0)?.cast(DType::Int32)?;
        steps.output(1, ones.reduce(Statistic::Sum, &[1])?.reshape(&[batch])?)
    }
}
