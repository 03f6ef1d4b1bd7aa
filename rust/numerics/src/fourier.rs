//! Discrete Fourier transforms of any length. None is scaled.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftNum, FftPlanner};

/// What a transform takes and gives. A real signal's spectrum has only its first `len / 2 + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransformKind {
    /// From a complex signal to its spectrum.
    Forward,
    /// The reverse.
    Inverse,
    /// From a real signal to its spectrum.
    RealForward,
    /// The reverse, which ignores imaginary parts that a real signal cannot have caused.
    RealInverse,
}

/// Everything that a [`FourierPlan`] depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FourierSpec {
    /// What it takes and gives.
    pub direction: TransformKind,
    /// The length of the signal, which is not zero.
    pub len: usize,
    /// Whether its floats are `f64`, or else `f32`.
    pub is_double: bool,
}

impl FourierSpec {
    /// The numbers that it takes, and those that it gives.
    pub fn lengths(self) -> [usize; 2] {
        match self.direction {
            TransformKind::Forward | TransformKind::Inverse => [self.len; 2],
            TransformKind::RealForward => [self.len, self.len / 2 + 1],
            TransformKind::RealInverse => [self.len / 2 + 1, self.len],
        }
    }

    /// No less than the heap that planning takes at once, and so than the plan keeps.
    pub fn bound(self) -> u64 {
        self.workspace_bound().saturating_mul(2).saturating_add(16 << 10)
    }

    /// No less than a [workspace](FourierPlan::workspace_bytes).
    pub fn workspace_bound(self) -> u64 {
        let without = |len: usize, factor: usize| {
            std::iter::successors(Some(len), |it| it.is_multiple_of(factor).then(|| it / factor))
                .last()
                .unwrap_or(len)
        };
        // Any other factor takes a convolution, of up to four times the length.
        let is_smooth = [2, 3, 5, 7, 11].into_iter().fold(self.len, without) == 1;
        let signals = if is_smooth { 3 } else { 12 };
        (self.len as u64).saturating_mul(signals * self.number_bytes() as u64).saturating_add(64)
    }

    /// Computes its tables. This allocates, and cannot fail or be stopped.
    pub fn plan(self) -> FourierPlan {
        let tables = match self.is_double {
            true => Precision::Double(Tables::new(self)),
            false => Precision::Single(Tables::new(self)),
        };
        FourierPlan { transform: self, tables }
    }

    fn number_bytes(self) -> usize {
        if self.is_double { 16 } else { 8 }
    }
}

/// A transform that is ready to run, on any number of threads at once.
pub struct FourierPlan {
    transform: FourierSpec,
    tables: Precision,
}

enum Precision {
    Single(Tables<f32>),
    Double(Tables<f64>),
}

enum Tables<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl FourierPlan {
    /// What [`Self::run`] needs beside its output: whole cache lines.
    pub fn workspace_bytes(&self) -> usize {
        let numbers = match &self.tables {
            Precision::Single(tables) => tables.workspace_len(),
            Precision::Double(tables) => tables.workspace_len(),
        };
        (numbers * self.transform.number_bytes()).next_multiple_of(64)
    }

    /// Transforms one signal, which `load` writes to the bytes that it is given, and multiplies the
    /// result by `scale`. Both slices must be aligned, and of the planned sizes.
    pub fn run(
        &self,
        load: &dyn Fn(&mut [u8]),
        scale: f64,
        output: &mut [u8],
        workspace: &mut [u8],
    ) {
        match &self.tables {
            Precision::Single(tables) => tables.run(load, scale as f32, output, workspace),
            Precision::Double(tables) => tables.run(load, scale, output, workspace),
        }
    }
}

impl<T: FftNum + Pod> Tables<T> {
    fn new(FourierSpec { direction, len, .. }: FourierSpec) -> Self {
        match direction {
            TransformKind::Forward => Self::Complex(FftPlanner::new().plan_fft_forward(len)),
            TransformKind::Inverse => Self::Complex(FftPlanner::new().plan_fft_inverse(len)),
            TransformKind::RealForward => {
                Self::FromReal(RealFftPlanner::new().plan_fft_forward(len))
            }
            TransformKind::RealInverse => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        }
    }

    /// A real transform does not work in place, so its input comes first.
    fn workspace_len(&self) -> usize {
        match self {
            Self::Complex(it) => it.get_inplace_scratch_len(),
            Self::FromReal(it) => it.complex_len() + it.get_scratch_len(),
            Self::ToReal(it) => it.complex_len() + it.get_scratch_len(),
        }
    }

    fn run(&self, load: &dyn Fn(&mut [u8]), scale: T, output: &mut [u8], workspace: &mut [u8]) {
        let workspace = &mut cast_slice_mut::<_, Complex<T>>(workspace)[..self.workspace_len()];
        match self {
            Self::Complex(it) => {
                load(output);
                it.process_with_scratch(cast_slice_mut(output), workspace);
            }
            Self::FromReal(it) => {
                let (input, scratch) = workspace.split_at_mut(it.complex_len());
                let input = &mut cast_slice_mut::<_, T>(input)[..it.len()];
                load(cast_slice_mut(input));
                it.process_with_scratch(input, cast_slice_mut(output), scratch)
                    .expect("the sizes are the planned ones");
            }
            Self::ToReal(it) => {
                let (input, scratch) = workspace.split_at_mut(it.complex_len());
                load(cast_slice_mut(input));
                input[0].im = T::zero();
                if it.len().is_multiple_of(2) {
                    input[it.len() / 2].im = T::zero();
                }
                it.process_with_scratch(input, cast_slice_mut(output), scratch)
                    .expect("the sizes are the planned ones, and the ends are real");
            }
        }
        if scale != T::one() {
            cast_slice_mut::<_, T>(output).iter_mut().for_each(|it| *it = *it * scale);
        }
    }
}
