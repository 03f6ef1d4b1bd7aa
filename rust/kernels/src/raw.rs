//! Vectors at raw addresses, and hints to the caches.

use fearless_simd::prelude::*;

use crate::elementwise::math::Lanes;

/// Reads a vector.
///
/// # Safety
/// `V::LEN` elements from `from` must be readable.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, from: *const V::Element) -> V {
    // SAFETY: the caller's promise. An array is aligned as its elements are.
    V::load_array(simd, unsafe { from.cast::<V::Array>().read() })
}

/// Writes a vector.
///
/// # Safety
/// `V::LEN` elements from `to` must be writable.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, V: SimdBase<S>>(vector: V, to: *mut V::Element) {
    // SAFETY: the caller's promise. An array is aligned as its elements are.
    unsafe { to.cast::<V::Array>().write(vector.to_array()) }
}

/// Reads the first `count` lanes of a vector whose lanes have 4 or 8 bytes. The others are zero.
///
/// # Safety
/// Those elements must be readable, and no more than a vector has.
#[inline(always)]
pub(crate) unsafe fn load_first<S: Simd, V: SimdBase<S>>(
    simd: S,
    from: *const V::Element,
    count: usize,
) -> V {
    let words = count * size_of::<V::Element>() / 4;
    // SAFETY: masked lanes are not read. Only the token of AVX2 or AVX-512 has such a vector.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::*;
        match size_of::<V>() {
            64 => return bits(_mm512_maskz_loadu_epi32(((1u32 << words) - 1) as u16, from.cast())),
            32 => {
                let places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
                let mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(words as i32), places);
                return bits(_mm256_maskload_epi32(from.cast(), mask));
            }
            _ => {}
        }
    }
    // SAFETY: the words are the caller's elements, and any bits make a vector.
    unsafe {
        let mut lanes = [0u32; 16];
        (0..words).for_each(|word| lanes[word] = *from.cast::<u32>().add(word));
        V::load_array(simd, lanes.as_ptr().cast::<V::Array>().read_unaligned())
    }
}

/// Writes the first `count` lanes of a vector whose lanes have 4 or 8 bytes.
///
/// # Safety
/// Those elements must be writable, and no more than a vector has.
#[inline(always)]
pub(crate) unsafe fn store_first<S: Simd, V: SimdBase<S>>(
    vector: V,
    to: *mut V::Element,
    count: usize,
) {
    let (to, words) = (to.cast::<u32>(), count * size_of::<V::Element>() / 4);
    #[cfg(target_arch = "x86_64")]
    if size_of::<V>() == 64 {
        let mask = ((1u32 << words) - 1) as u16;
        // SAFETY: masked lanes are not written. Only the token of AVX-512 has such a vector.
        return unsafe {
            std::arch::x86_64::_mm512_mask_storeu_epi32(to.cast(), mask, bits(vector))
        };
    }
    // AVX2's masked store is slow on AMD's processors, and a copy of any length would be a call.
    let (from, mut done) = (vector.as_slice().as_ptr().cast::<u32>(), 0);
    for piece in [8, 4, 2, 1] {
        if piece * 4 <= size_of::<V>() && words & piece != 0 {
            // SAFETY: the caller vouches for the target, and the vector has these words.
            unsafe { to.add(done).copy_from_nonoverlapping(from.add(done), piece) };
            done += piece;
        }
    }
}

/// Defines a choice between two vectors of floats, which is one instruction on x86.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $compare:ident, $avx2:ident, $avx512:ident) => {
        $(#[$doc])*
        #[inline(always)]
        pub(crate) fn $name<S: Simd, V: Lanes<S>>(a: V, b: V) -> V {
            // SAFETY: only the token of AVX2 or AVX-512 has such a vector.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                match (V::SINGLE, size_of::<V>()) {
                    (true, 32) => return bits(std::arch::x86_64::$avx2(bits(a), bits(b))),
                    (true, 64) => return bits(std::arch::x86_64::$avx512(bits(a), bits(b))),
                    _ => {}
                }
            }
            a.$compare(b).select(a, b)
        }
    };
}

choice! {
    /// `a` where it is greater than `b`, and otherwise `b`, even if either is NaN.
    if_greater, simd_gt, _mm256_max_ps, _mm512_max_ps
}
choice! {
    /// Likewise `a` where it is less.
    if_less, simd_lt, _mm256_min_ps, _mm512_min_ps
}

/// The same bits as another type, where generic code cannot show that the sizes are equal.
///
/// # Safety
/// They must be, and the bits must make a `B`.
#[inline(always)]
pub(crate) unsafe fn bits<A: Copy, B: Copy>(value: A) -> B {
    assert!(size_of::<A>() == size_of::<B>());
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute_copy(&value) }
}

/// The bytes of a line of the caches.
pub(crate) const CACHE_LINE: usize = 64;

/// Starts to bring the cache line at any address, valid or not, into the first-level cache.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes neither memory nor registers.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags)
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// As [`prefetch`], into the second-level cache.
#[inline(always)]
pub(crate) fn prefetch_l2<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint that every x86-64 processor knows, and that cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T1);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a hint that cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Writes `value(index)` at each index. A group of values is computed before any is written, so the
/// loop is vectorised even where they are read from `target`.
///
/// # Safety
/// `target` must be writable for `len` elements.
#[inline(always)]
pub unsafe fn write_each<T>(target: *mut T, len: usize, value: impl Fn(usize) -> T) {
    const GROUP: usize = 32;
    let whole = len - len % GROUP;
    // SAFETY: the groups and the rest make up the caller's elements.
    unsafe {
        for first in (0..whole).step_by(GROUP) {
            let mut group = std::mem::MaybeUninit::<[T; GROUP]>::uninit();
            for index in 0..GROUP {
                group.as_mut_ptr().cast::<T>().add(index).write(value(first + index));
            }
            target.add(first).cast::<[T; GROUP]>().write(group.assume_init());
        }
        for index in whole..len {
            target.add(index).write(value(index));
        }
    }
}
