//! Vectors at raw addresses, and hints to the caches.

use fearless_simd::prelude::*;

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
pub(crate) fn fetch_soon<T>(address: *const T) {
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
