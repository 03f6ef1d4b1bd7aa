//! The usual cell of an LSTM. A state is short, so a pass for each gate would mostly wait on its
//! own arithmetic.

use super::activation::sigmoid;
use super::run::PlaceInRun;
use super::{Run, WorkingFloat};
use crate::elementwise::math::tanh;
use crate::{Isa, with_simd};

/// Takes one step. Each of the `terms` has a sum for each input gate, and then for each output
/// gate, forget gate and candidate. The gates are sigmoids, and the rest hyperbolic tangents.
pub fn lstm_step<T: WorkingFloat>(isa: Isa, terms: [&[T]; 2], hidden: &mut [T], memory: &mut [T]) {
    let (width, zero) = (hidden.len(), T::default());
    with_simd!(isa, simd => {
        macro_rules! gate {
            ($number:literal, $place:expr) => {
                PlaceInRun::load($place, simd, &terms[0][$number * width..], zero)
                    + PlaceInRun::load($place, simd, &terms[1][$number * width..], zero)
            };
        }
        Run::in_place(&mut *memory).map(simd, zero, #[inline(always)] |state, at| {
            sigmoid(gate!(2, at)) * state + sigmoid(gate!(0, at)) * tanh(gate!(3, at))
        });
        Run::new(memory, hidden).map(simd, zero, #[inline(always)] |state, at| {
            tanh(state) * sigmoid(gate!(1, at))
        });
    });
}
