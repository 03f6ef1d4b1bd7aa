//! Windows for the frames of a signal, and filters for their spectra.

use std::f64::consts::TAU;

use tensorscope_base::{DType, Element, Result, ensure};

use crate::framework::{Composite, Spec, Steps};

fn output_dtype(spec: &Spec) -> Result<DType> {
    Ok(spec.dtype("output_datatype")?.unwrap_or(DType::Float32))
}

fn count_input(steps: &Steps, index: usize) -> Result<usize> {
    let count = steps.input(index)?.read(|it| it.int(0))?;
    ensure!(count >= 0, "input {index} cannot be negative, but is {count}");
    Ok(count as usize)
}

/// `a - b * cos(t) + c * cos(2 * t)` over one turn, at as many points as input 0 says.
pub struct CosineWindow {
    coefficients: [f64; 3],
    /// Whether the last point is a step short of the whole turn.
    is_periodic: bool,
    dtype: DType,
}

impl CosineWindow {
    pub fn new(spec: &Spec, coefficients: [f64; 3]) -> Result<Self> {
        Ok(Self {
            coefficients,
            is_periodic: spec.flag("periodic", true)?,
            dtype: output_dtype(spec)?,
        })
    }
}

impl Composite for CosineWindow {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (len, [a, b, c]) = (count_input(steps, 0)?, self.coefficients);
        let step = TAU / (len as f64 - if self.is_periodic { 0.0 } else { 1.0 });
        let weight = move |at| {
            let angle = step * at as f64;
            a + c * libm::cos(2.0 * angle) - b * libm::cos(angle)
        };
        steps.output(0, steps.tabulate(self.dtype, &[len], weight)?)
    }
}

/// A column for each of some triangular filters that are evenly spaced in pitch. The inputs are
/// their number, the transform's length, the sample rate, and the lowest and highest frequency.
pub struct MelWeights(DType);

impl MelWeights {
    pub fn new(spec: &Spec) -> Result<Self> {
        output_dtype(spec).map(Self)
    }
}

impl Composite for MelWeights {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (filters, len, rate) =
            (count_input(steps, 0)?, count_input(steps, 1)?, count_input(steps, 2)?);
        let (bins, bin_of) = (len / 2 + 1, move |hertz| (len + 1) as f64 * hertz / rate as f64);
        let pitch = |index| {
            let hertz = f64::from_scalar(steps.input(index)?.read(|it| it.scalar(0))?);
            let fits = (0.0..bins as f64).contains(&bin_of(hertz));
            ensure!(fits, "a signal sampled at {rate} Hz has no frequency of {hertz} Hz");
            Ok(2595.0 * libm::log10(1.0 + hertz / 700.0))
        };
        let (lowest, highest) = (pitch(3)?, pitch(4)?);
        let step = (highest - lowest) / (filters + 2) as f64;
        let corner = move |number: usize| {
            let pitch = lowest + step * number as f64;
            bin_of(700.0 * (libm::pow(10.0, pitch / 2595.0) - 1.0)).floor()
        };
        let weight = move |at| {
            let (bin, filter) = ((at / filters) as f64, at % filters);
            let [start, peak, end] = [filter, filter + 1, filter + 2].map(corner);
            match bin {
                _ if bin == peak => 1.0,
                _ if start < bin && bin < peak => (bin - start) / (peak - start),
                _ if peak < bin && bin < end => (end - bin) / (end - peak),
                _ => 0.0,
            }
        };
        steps.output(0, steps.tabulate(self.0, &[bins, filters], weight)?)
    }
}
