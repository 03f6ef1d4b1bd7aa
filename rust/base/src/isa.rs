//! The choice of instruction set, made at run time.

use fearless_simd::Level;

/// An instruction set that this processor has. Holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// What every processor of the target has.
    Portable,
    /// AVX2 with FMA and F16C.
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// AVX-512, from Ice Lake and Zen 4 on.
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    /// NEON.
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

impl Isa {
    /// Every instruction set that this processor has, the best one last.
    pub fn available() -> impl Iterator<Item = Self> {
        let level = Level::new();
        [
            Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Self::Neon),
        ]
        .into_iter()
        .flatten()
    }

    /// The fastest instruction set that this processor has.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    /// The name by which tests force this instruction set.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }
}
