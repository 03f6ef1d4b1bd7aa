//! Fourier transforms, and the windows and filters that go with them.

mod fourier;
mod transform;
mod weights;

use self::fourier::{Dft, Stft};
use self::weights::{CosineWindow, MelWeights};
use super::widening::widening;
use crate::framework::{Composed, Definition, composed};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("DFT", 17, 1..=3, |spec| widening(Composed(Dft::new(spec)?))),
    Definition::new("STFT", 17, 2..=4, |spec| {
        widening(Composed(Stft { is_one_sided: spec.flag("onesided", true)? }))
    }),
    Definition::new("BlackmanWindow", 17, 1..=1, |spec| {
        composed(CosineWindow::new(spec, [0.42, 0.5, 0.08])?)
    }),
    Definition::new("HammingWindow", 17, 1..=1, |spec| {
        let coefficients = match spec.opset() {
            ..29 => [25.0 / 46.0, 21.0 / 46.0, 0.0],
            _ => [spec.float_or("alpha", 0.54)?, spec.float_or("beta", 0.46)?, 0.0],
        };
        composed(CosineWindow::new(spec, coefficients)?)
    }),
    Definition::new("HannWindow", 17, 1..=1, |spec| {
        composed(CosineWindow::new(spec, [0.5, 0.5, 0.0])?)
    }),
    Definition::new("MelWeightMatrix", 17, 5..=5, |spec| composed(MelWeights::new(spec)?)),
];
