//! The activation functions of a cell's gates.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use smallvec::SmallVec;
use tensorscope_base::{DType, Isa, Result, bail, ensure};
use tensorscope_kernels::nn::{Activation, Run, WorkingFloat};

use crate::framework::Spec;

/// A type that cells work in.
pub trait CellFloat:
    WorkingFloat
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + AddAssign
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    fn of(value: f32) -> Self;
}

impl CellFloat for f32 {
    fn of(value: f32) -> Self {
        value
    }
}

impl CellFloat for f64 {
    fn of(value: f32) -> Self {
        value.into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum GateFunction {
    Common(Activation),
    Affine { slope: f32, offset: f32 },
    ThresholdedRelu(f32),
    ScaledTanh { outer: f32, inner: f32 },
    Softsign,
}

impl GateFunction {
    pub const SIGMOID: Self = Self::Common(Activation::Sigmoid);
    pub const TANH: Self = Self::Common(Activation::Tanh);

    /// The functions of each direction in turn, of which each has as many as `defaults`.
    pub fn read(spec: &Spec, defaults: &[Self], directions: usize) -> Result<SmallVec<[Self; 6]>> {
        let count = defaults.len() * directions;
        let Some(names) = spec.texts("activations")?.filter(|it| it.iter().len() > 0) else {
            return Ok(defaults.iter().cycle().take(count).copied().collect());
        };
        // The standard's default for `RNN` has two, even for one direction.
        let given = names.iter().len();
        let suits = given == count || (count, given) == (1, 2);
        ensure!(suits, "attribute activations must have {count} items, not {given}");
        let mut alphas = floats(spec, "activation_alpha")?.into_iter();
        let mut betas = floats(spec, "activation_beta")?.into_iter();
        // A function takes only those parameters that it has.
        let mut alpha = |default| alphas.next().unwrap_or(default);
        let mut beta = |default| betas.next().unwrap_or(default);
        let function = |name: &[u8]| {
            let is = |word: &str| name.eq_ignore_ascii_case(word.as_bytes());
            Ok(match () {
                _ if is("Sigmoid") => Self::SIGMOID,
                _ if is("Tanh") => Self::TANH,
                _ if is("Relu") => Self::Common(Activation::Relu),
                _ if is("Softplus") => Self::Common(Activation::Softplus),
                _ if is("LeakyRelu") => Self::Common(Activation::LeakyRelu(alpha(0.01).into())),
                _ if is("Elu") => Self::Common(Activation::Elu(alpha(1.0).into())),
                _ if is("HardSigmoid") => Self::Common(Activation::HardSigmoid {
                    slope: alpha(0.2).into(),
                    offset: beta(0.5).into(),
                }),
                // These zeros are ONNX Runtime's defaults.
                _ if is("Affine") => Self::Affine { slope: alpha(0.0), offset: beta(0.0) },
                _ if is("ThresholdedRelu") => Self::ThresholdedRelu(alpha(0.0)),
                _ if is("ScaledTanh") => Self::ScaledTanh { outer: alpha(0.0), inner: beta(0.0) },
                _ if is("Softsign") => Self::Softsign,
                _ => {
                    bail!("\"{}\" is not an activation", name[..name.len().min(100)].escape_ascii())
                }
            })
        };
        names.iter().take(count).map(function).collect()
    }

    pub fn apply<T: CellFloat>(self, isa: Isa, values: &mut [T]) {
        let zero = T::of(0.0);
        match self {
            Self::Common(activation) => activation.apply(isa, Run::in_place(values)),
            Self::Affine { slope, offset } => map(values, |x| T::of(slope) * x + T::of(offset)),
            Self::ThresholdedRelu(least) => {
                map(values, |x| if x > T::of(least) { x } else { zero })
            }
            Self::ScaledTanh { outer, inner } => {
                map(values, |x| T::of(inner) * x);
                Self::TANH.apply(isa, values);
                map(values, |x| T::of(outer) * x);
            }
            Self::Softsign => map(values, |x| x / (T::of(1.0) + if x < zero { -x } else { x })),
        }
    }
}

#[inline(always)]
pub fn map<T: Copy>(values: &mut [T], function: impl Fn(T) -> T) {
    values.iter_mut().for_each(|value| *value = function(*value));
}

/// As many of a list of floats as the functions could take.
fn floats(spec: &Spec, name: &str) -> Result<SmallVec<[f32; 6]>> {
    let Some(list) = spec.tensor(name)?.filter(|it| it.size() > 0) else {
        return Ok(SmallVec::new());
    };
    ensure!(list.dtype() == DType::Float32, "attribute {name} is not a list of floats");
    Ok(list.data::<f32>().iter().take(6).copied().collect())
}
