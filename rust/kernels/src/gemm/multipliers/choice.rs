//! Which multiplier serves an encoding on an instruction set.

use fearless_simd::prelude::*;
use tensorscope_base::{ByteInstructions, DType};

use super::Multiplier;
#[cfg(target_arch = "aarch64")]
use super::arm::{Sdot, Smmla};
use super::blocks::{BlocksByBytes, BlocksByFloats};
use super::bytes::{Dot, Octets, Pairs};
use super::floats::{BFloat16, Float16, Floats, Plain, UnpackedRows};
#[cfg(target_arch = "x86_64")]
use super::x86::{Maddubs, Vnni256, Vnni512};
use crate::gemm::{ByteProduct, Encoding, Gemm, with_lane};
use crate::{Isa, with_simd};

/// Work that can be compiled for any multiplier.
pub(in crate::gemm) trait MultiplierJob {
    type Output;

    /// Does the work. The processor has the multiplier's instructions.
    fn run<S: Simd, M: Multiplier<S>>(self, simd: S, multiplier: M) -> Self::Output;
}

impl Gemm {
    pub(in crate::gemm) fn with_multiplier<J: MultiplierJob>(self, job: J) -> J::Output {
        match self.encoding {
            Encoding::Plain => with_lane!(self.accumulator, T => {
                with_simd!(self.isa, simd => job.run(simd, Floats(Plain::<T>::new())))
            }),
            Encoding::Unpacked(stride) if self.accumulator == DType::Float32 => {
                with_simd!(self.isa, simd => job.run(simd, Floats(UnpackedRows(Plain::<f32>::new(), stride))))
            }
            Encoding::Unpacked(stride) => {
                with_simd!(self.isa, simd => job.run(simd, Floats(UnpackedRows(Plain::<f64>::new(), stride))))
            }
            Encoding::Half(DType::Float16) => {
                with_simd!(self.isa, simd => job.run(simd, Floats(Float16)))
            }
            Encoding::Half(_) => with_simd!(self.isa, simd => job.run(simd, Floats(BFloat16))),
            Encoding::Blocks(format) => {
                with_simd!(self.isa, simd => job.run(simd, BlocksByFloats(format)))
            }
            Encoding::Bytes(product) | Encoding::BlocksByBytes(_, product) => {
                self.with_dot(product, job)
            }
        }
    }

    /// Each way to multiply bytes is compiled only for the instruction sets that choose it.
    fn with_dot<J: MultiplierJob>(self, product: ByteProduct, job: J) -> J::Output {
        match (self.isa, self.isa.byte_instructions()) {
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512(simd), _) => self.run_with(simd, Vnni512, job),
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx2(simd, _), extension) => match (extension, product) {
                (Some(ByteInstructions::AvxVnni), _) => self.run_with(simd, Vnni256::<true>, job),
                (Some(ByteInstructions::Avx512Vnni), _) => {
                    self.run_with(simd, Vnni256::<false>, job)
                }
                (None, ByteProduct::Quads) => self.run_with(simd, Maddubs, job),
                (None, _) => self.run_with(simd, Pairs, job),
            },
            #[cfg(target_arch = "aarch64")]
            (Isa::Neon(simd, _), extension) => match (extension, product) {
                (None, _) | (_, ByteProduct::Pairs) => self.run_with(simd, Pairs, job),
                (Some(ByteInstructions::Dot), _) => self.run_with(simd, Sdot, job),
                (Some(ByteInstructions::I8mm), _) => self.run_with(simd, Smmla, job),
            },
            (Isa::Portable, _) => self.run_with(crate::portable(), Pairs, job),
        }
    }

    fn run_with<S: Simd, J: MultiplierJob>(self, simd: S, dot: impl Dot<S>, job: J) -> J::Output {
        simd.vectorize(
            #[inline(always)]
            || match self.encoding {
                Encoding::BlocksByBytes(format, _) => job.run(simd, BlocksByBytes(format, dot)),
                _ => job.run(simd, Octets(dot)),
            },
        )
    }
}
