//! When our answers count as ONNX Runtime's.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fmt;

use tensorscope_base::{Result, bail, ensure, error};

use crate::answer::{Answer, AnswerPart};

/// The largest difference, as a share of an output's largest element.
const TOLERANCE: f64 = 1e-3;
/// How much further from the float original than ONNX Runtime a quantised model may be. Two right
/// runs round differently, so that either is the closer one by chance.
const LOSS_MARGIN: f64 = 1.25;
/// For sounds. ONNX Runtime differs from itself by up to 3.5 dB, and Piper from Kokoro by 19.
const DECIBELS: f64 = 5.0;
const LENGTH_TOLERANCE: f64 = 0.05;

/// The answers to one data set.
pub struct Comparison {
    pub ours: Answer,
    pub theirs: Answer,
    /// The float model's, if this one has lost precision.
    pub original: Option<Answer>,
}

/// How well the worst output agrees. Later kinds are weaker.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Agreement {
    /// The largest difference, as a share of the largest element.
    Close(f64),
    /// Our distance from the original as a multiple of ONNX Runtime's, and that as a share of the
    /// original's norm.
    AsLossy { ratio: f64, their_loss: f64 },
    /// The mean difference between the levels of the spectra.
    SoundsAlike { decibels: f64 },
}

/// One output's floats over all data sets, which makes a loss less a matter of chance.
#[derive(Default)]
struct OutputTally {
    difference: f64,
    our_squares: f64,
    their_squares: f64,
    original_squares: f64,
}

pub fn of_outputs(comparisons: &[Comparison]) -> Result<Agreement> {
    let mut tallies = BTreeMap::<&str, OutputTally>::new();
    for Comparison { ours, theirs, original } in comparisons {
        ensure!(ours.len() == theirs.len(), "{} tensors, not {}", ours.len(), theirs.len());
        for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
            let original = original.as_ref().map(|it| &it[index]);
            tallies.entry(&ours.output).or_default().add(ours, theirs, original)?;
        }
    }
    let mut worst = Agreement::Close(0.0);
    for (output, tally) in tallies {
        let agreement = tally.agreement();
        let passes = match agreement {
            Agreement::AsLossy { ratio, .. } => ratio <= LOSS_MARGIN,
            close => close <= Agreement::Close(TOLERANCE),
        };
        ensure!(passes, "{output} is {agreement}");
        worst = if agreement > worst { agreement } else { worst };
    }
    Ok(worst)
}

impl OutputTally {
    fn add(
        &mut self,
        ours: &AnswerPart,
        theirs: &AnswerPart,
        original: Option<&AnswerPart>,
    ) -> Result<()> {
        let output = &ours.output;
        for other in original.into_iter().chain([theirs]) {
            ensure!(ours.form == other.form, "{output} is {}, not {}", ours.form, other.form);
        }
        let Some((found, expected)) = ours.floats().zip(theirs.floats()) else {
            ensure!(ours == theirs, "{output} has other elements");
            return Ok(());
        };
        let finite = expected.iter().filter(|it| it.is_finite());
        let largest = finite.fold(f64::MIN_POSITIVE, |largest, it| it.abs().max(largest));
        self.difference = gaps(&found, &expected).fold(self.difference, |a, b| a.max(b / largest));
        if let Some(original) = original.and_then(AnswerPart::floats) {
            self.our_squares += gaps(&found, &original).map(|it| it * it).sum::<f64>();
            self.their_squares += gaps(&expected, &original).map(|it| it * it).sum::<f64>();
            self.original_squares += original.iter().map(|it| it * it).sum::<f64>();
        }
        Ok(())
    }

    fn agreement(&self) -> Agreement {
        if self.difference <= TOLERANCE || self.their_squares == 0.0 {
            return Agreement::Close(self.difference);
        }
        Agreement::AsLossy {
            ratio: (self.our_squares / self.their_squares).sqrt(),
            their_loss: (self.their_squares / self.original_squares).sqrt(),
        }
    }
}

/// The difference of each pair, which is infinite if just one is NaN.
fn gaps(found: &[f64], expected: &[f64]) -> impl Iterator<Item = f64> {
    found.iter().zip(expected).map(|(a, b)| match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        gap if gap.is_nan() => f64::INFINITY,
        gap => gap,
    })
}

/// A coarse check, for waveforms whose samples cannot agree.
pub fn of_sounds(comparisons: &[Comparison]) -> Result<Agreement> {
    let mut worst = 0.0;
    for Comparison { ours, theirs, .. } in comparisons {
        let ([ours], [theirs]) = (&ours[..], &theirs[..]) else { bail!("a sound is one tensor") };
        let samples = |part: &AnswerPart| part.floats().ok_or_else(|| error!("a sound has floats"));
        let (found, expected) = (samples(ours)?, samples(theirs)?);
        let stretch = found.len() as f64 / expected.len() as f64;
        let is_as_long = (stretch - 1.0).abs() <= LENGTH_TOLERANCE;
        ensure!(is_as_long, "the sound is {}, not {}", ours.form, theirs.form);
        let gap = |band| (level(&found, band) - level(&expected, band)).abs();
        let decibels = (0..BANDS).map(gap).sum::<f64>() / BANDS as f64;
        ensure!(decibels <= DECIBELS, "{}", Agreement::SoundsAlike { decibels });
        worst = decibels.max(worst);
    }
    Ok(Agreement::SoundsAlike { decibels: worst })
}

const BANDS: usize = 16;

/// The mean power in a band of frequencies, in decibels.
fn level(samples: &[f64], band: usize) -> f64 {
    const FRAME: usize = 2 * BANDS;
    let power = |frame: &[f64]| {
        let (mut real, mut imaginary) = (0.0, 0.0);
        for (at, sample) in frame.iter().enumerate() {
            let angle = TAU * at as f64 / FRAME as f64;
            let windowed = sample * (1.0 - angle.cos());
            real += windowed * (angle * band as f64).cos();
            imaginary += windowed * (angle * band as f64).sin();
        }
        real * real + imaginary * imaginary
    };
    10.0 * (samples.chunks(FRAME).map(power).sum::<f64>() / samples.len() as f64).log10()
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Close(share) => write!(f, "off by {share:.1e}"),
            Self::AsLossy { ratio, their_loss } => {
                write!(f, "{ratio:.2} of its loss of {:.2}%", their_loss * 100.0)
            }
            Self::SoundsAlike { decibels } => write!(f, "spectrum off by {decibels:.1} dB"),
        }
    }
}
