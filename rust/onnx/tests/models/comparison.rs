//! Whether an output is the expected one.

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::Tensor;
use tensorscope_core::testing::to_vec;
use tensorscope_onnx::Value;

/// An element may be off by the absolute part, plus the relative part of what is expected.
#[derive(Clone, Copy, Default)]
pub struct CaseTolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl CaseTolerance {
    /// This, unless a value holds no floats.
    pub fn for_floats_of(self, value: &Value) -> Self {
        match value {
            Value::Sequence(items) => items.first().map_or(self, |item| self.for_floats_of(item)),
            Value::Map(map) => self.for_floats_of(&map.values),
            _ if value.tensor().is_some_and(|it| it.dtype().is_float()) => self,
            _ => Self::default(),
        }
    }
}

pub fn compare(found: &Value, expected: &Value, tolerance: CaseTolerance) -> Result<()> {
    let exact = CaseTolerance::default();
    match (found, expected) {
        (Value::Tensor(a), Value::Tensor(b)) => compare_tensors(a, b, tolerance),
        (Value::Strings(a), Value::Strings(b)) => compare_tensors(a, b, exact),
        (Value::Sequence(a), Value::Sequence(b)) if a.len() == b.len() => {
            a.iter().zip(b.iter()).try_for_each(|(a, b)| compare(a, b, tolerance))
        }
        (Value::Map(a), Value::Map(b)) => {
            compare(&a.keys, &b.keys, exact)?;
            compare(&a.values, &b.values, tolerance)
        }
        // A map for each of no rows.
        (Value::Map(a), Value::Sequence(b))
            if b.is_empty() && a.values.tensor().unwrap().size() == 0 =>
        {
            Ok(())
        }
        (Value::Nothing, Value::Nothing) => Ok(()),
        _ => bail!("it is {found}, not {expected}"),
    }
}

fn compare_tensors(found: &Tensor, expected: &Tensor, tolerance: CaseTolerance) -> Result<()> {
    let is_alike = found.dtype() == expected.dtype() && found.shape() == expected.shape();
    ensure!(is_alike, "it is {found}, not {expected}");
    let CaseTolerance { relative, absolute } = tolerance;
    if !found.dtype().is_float() {
        // Not every `int64` is a `float64`, so the difference is taken first.
        for (at, (a, b)) in to_vec::<i64>(found).into_iter().zip(to_vec(expected)).enumerate() {
            ensure!(a.abs_diff(b) as f64 <= absolute, "element {at} of {found} is {a}, not {b}");
        }
        return Ok(());
    }
    for (at, (a, b)) in to_vec::<f64>(found).into_iter().zip(to_vec::<f64>(expected)).enumerate() {
        let is_close = b.is_finite() && (a - b).abs() <= absolute + relative * b.abs();
        let agrees = is_close || a == b || (a.is_nan() && b.is_nan());
        ensure!(agrees, "element {at} of {found} is {a}, not {b}");
    }
    Ok(())
}
