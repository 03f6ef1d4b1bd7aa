//! A model's outputs as plain data, which outlives their scope and their run's vocabulary.

use tensorscope_base::Result;
use tensorscope_core::testing::to_vec;
use tensorscope_onnx::{Model, Value, Vocabulary};

/// Each tensor of each output, in order.
pub type Answer = Vec<AnswerPart>;

/// An output, or a tensor in one.
#[derive(Clone, PartialEq)]
pub struct AnswerPart {
    pub output: String,
    /// Its dtype and shape.
    pub form: String,
    pub elements: AnswerElements,
}

#[derive(Clone, PartialEq)]
pub enum AnswerElements {
    /// As bits, so that a NaN equals itself.
    Floats(Vec<u64>),
    Integers(Vec<i64>),
    Strings(Vec<Vec<u8>>),
}

impl AnswerPart {
    pub fn floats(&self) -> Option<Vec<f64>> {
        let AnswerElements::Floats(bits) = &self.elements else { return None };
        Some(bits.iter().copied().map(f64::from_bits).collect())
    }
}

pub fn of(model: &Model, outputs: &[Value], vocabulary: &Vocabulary) -> Result<Answer> {
    let mut answer = Vec::new();
    for (port, value) in model.outputs().iter().zip(outputs) {
        for value in tensors(value) {
            let (output, form) = (port.name.to_string(), value.to_string());
            answer.push(AnswerPart { output, form, elements: elements(value, vocabulary)? });
        }
    }
    Ok(answer)
}

fn tensors(value: &Value) -> Vec<&Value> {
    match value {
        Value::Sequence(items) => items.iter().collect(),
        Value::Map(map) => vec![&map.keys, &map.values],
        Value::Nothing => Vec::new(),
        tensor => vec![tensor],
    }
}

fn elements(value: &Value, vocabulary: &Vocabulary) -> Result<AnswerElements> {
    let tensor = value.tensor().expect("containers hold tensors");
    Ok(if let Value::Strings(ids) = value {
        let texts = to_vec(ids).into_iter().map(|id| vocabulary.text(id).map(Vec::from));
        AnswerElements::Strings(texts.collect::<Result<_>>()?)
    } else if tensor.dtype().is_float() {
        AnswerElements::Floats(to_vec(tensor).into_iter().map(f64::to_bits).collect())
    } else {
        AnswerElements::Integers(to_vec(tensor))
    })
}
