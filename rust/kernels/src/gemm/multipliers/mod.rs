//! The inner loops of the register tile, one for each encoding of the right operand.

#[cfg(target_arch = "aarch64")]
mod arm;
mod blocks;
mod bytes;
mod choice;
mod floats;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::prelude::*;

pub(super) use self::blocks::widen_blocks;
pub(super) use self::choice::MultiplierJob;
pub(super) use self::floats::{Floats, Plain};
use super::tile::LoopOperands;
use super::{Lane, Vector};

/// The sums of a tile.
pub(super) type TileSums<V, const ROWS: usize, const VECTORS: usize> = [[V; VECTORS]; ROWS];

/// An inner loop.
pub(super) trait Multiplier<S: Simd>: Copy {
    /// The type of the sums.
    type Lane: Lane;

    /// The depth of one pass of the loop.
    const PASS: usize;

    /// Whether it serves only [few rows](super::Gemm::FEW_ROWS).
    const HAS_FEW_ROWS: bool = false;

    /// Whether its sums are floats that may run over many of a convolution's taps.
    const HAS_LONG_RUNS: bool = false;

    /// Whether its tiles can be so short that a copy of the epilogue in each is worth the code.
    const WRITES_INLINE: bool = false;

    /// Adds the products of one run of each row to the sums.
    ///
    /// # Safety
    /// The operands must be readable to their depth, in the form that this multiplier takes.
    unsafe fn add_run<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        operands: &mut LoopOperands<ROWS>,
        sums: &mut TileSums<Vector<Self::Lane, S>, ROWS, VECTORS>,
    );
}
