//! The choice of instruction set, made at run time.

use fearless_simd::Level;

/// An instruction set that this processor has. Holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// What every processor of the target has.
    Portable,
    /// AVX2 with FMA and F16C.
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2, Option<Extension>),
    /// AVX-512, from Ice Lake and Zen 4 on.
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    /// NEON.
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon, Option<Extension>),
}

/// Optional instructions for products of bytes, which this processor has. Only this module makes
/// one, so holding it is the proof.
#[derive(Clone, Copy, Debug)]
pub struct Extension(ByteInstructions);

/// The kinds of [`Extension`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteInstructions {
    /// `vpdpbusd` on 256 bits in AVX-512's encoding, for Cascade Lake.
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    /// The same in AVX's encoding, from Alder Lake and Zen 5 on.
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    /// `sdot`.
    #[cfg(target_arch = "aarch64")]
    Dot,
    /// `smmla`, with `sdot`.
    #[cfg(target_arch = "aarch64")]
    I8mm,
    /// Other targets have none.
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    None,
}

impl Isa {
    /// Every instruction set that this processor has, without extensions, the best one last.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::available_with_extensions().filter(|isa| isa.byte_instructions().is_none())
    }

    /// [`Self::available`], and after each set its extended forms. Those differ only in products
    /// of bytes.
    pub fn available_with_extensions() -> impl Iterator<Item = Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let sets = {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = |kind: Option<_>| Some(Self::Avx2(level.as_avx2()?, kind.map(Extension)));
            [
                avx2(None),
                avx2(Some(ByteInstructions::Avx512Vnni))
                    .filter(|_| has!("avx512vnni") && has!("avx512vl")),
                avx2(Some(ByteInstructions::AvxVnni)).filter(|_| has!("avxvnni")),
                level.as_avx512().map(Self::Avx512),
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let sets = {
            use std::arch::is_aarch64_feature_detected as has;
            let neon = |kind: Option<_>| Some(Self::Neon(level.as_neon()?, kind.map(Extension)));
            [
                neon(None),
                neon(Some(ByteInstructions::Dot)).filter(|_| has!("dotprod")),
                neon(Some(ByteInstructions::I8mm)).filter(|_| has!("dotprod") && has!("i8mm")),
            ]
        };
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let sets = [level].map(|_| None);
        [Self::Portable].into_iter().chain(sets.into_iter().flatten())
    }

    /// The fastest instruction set that this processor has.
    pub fn best() -> Self {
        Self::available_with_extensions().last().unwrap_or(Self::Portable)
    }

    /// The extension that comes with this set.
    #[inline]
    pub fn byte_instructions(self) -> Option<ByteInstructions> {
        let extension: Option<Extension> = match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_, extension) => extension,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_, extension) => extension,
            _ => None,
        };
        extension.map(|it| it.0)
    }

    /// The name by which tests force this instruction set.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(..) => match self.byte_instructions() {
                None => "avx2",
                Some(ByteInstructions::Avx512Vnni) => "avx2+avx512vnni",
                Some(ByteInstructions::AvxVnni) => "avx2+avxvnni",
            },
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(..) => match self.byte_instructions() {
                None => "neon",
                Some(ByteInstructions::Dot) => "neon+dotprod",
                Some(ByteInstructions::I8mm) => "neon+i8mm",
            },
        }
    }
}
