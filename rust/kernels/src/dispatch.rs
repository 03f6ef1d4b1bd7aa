//! One copy of a kernel for each instruction set.

/// The token of what every processor of the target has.
#[inline(always)]
pub fn portable() -> impl fearless_simd::Simd {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    return unsafe { fearless_simd::Sse2::assume_supported() };
    #[cfg(not(target_arch = "x86_64"))]
    fearless_simd::Fallback::new()
}

/// Compiles an expression once for each instruction set, and runs the copy for `$isa` with `$simd`
/// bound to its token. What the expression calls must be `#[inline(always)]` to be compiled so.
#[macro_export]
macro_rules! with_simd {
    (@run $token:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || {
                let $simd = $token;
                $body
            },
        )
    };
    ($isa:expr, $simd:pat => $body:expr) => {
        match $isa {
            $crate::Isa::Portable => {
                let token = $crate::portable();
                $crate::with_simd!(@run token, $simd => $body)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx2(token, _) => $crate::with_simd!(@run token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx512(token) => $crate::with_simd!(@run token, $simd => $body),
            #[cfg(target_arch = "aarch64")]
            $crate::Isa::Neon(token, _) => $crate::with_simd!(@run token, $simd => $body),
        }
    };
}

/// Repeats a statement for each index below a constant of at most 8. An array of vectors stays in
/// registers only if every index into it is constant, which must not be left to the optimiser.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {
        unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {{
        const { assert!($count <= 8) };
        $(if const { $value < $count } {
            let $index: usize = std::convert::identity($value);
            $body;
        })*
    }};
}
pub(crate) use unrolled;

#[cfg(test)]
mod tests {
    use crate::Isa;

    #[test]
    fn every_instruction_set_runs_its_copy() {
        for isa in Isa::available() {
            assert_eq!(with_simd!(isa, _ => (1..=4).sum::<i32>()), 10, "{}", isa.name());
        }
    }
}
