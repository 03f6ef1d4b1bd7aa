//! Vectors at raw addresses.

use std::slice;

use fearless_simd::prelude::*;

use crate::elementwise::math::Lanes;

/// The vectors across a panel. Six rows of two keep both of an x86 core's multipliers busy; arm64
/// has up to four, and registers for six rows of four.
pub(super) const VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };

/// # Safety
/// A vector's worth of elements from `from` must be readable.
#[inline(always)]
pub(super) unsafe fn read<S: Simd, V: Lanes<S>>(simd: S, from: *const V::Element) -> V {
    // SAFETY: the caller's promise.
    V::from_slice(simd, unsafe { slice::from_raw_parts(from, V::LEN) })
}

/// # Safety
/// A vector's worth of elements from `to` must be writable.
#[inline(always)]
pub(super) unsafe fn write<S: Simd, V: Lanes<S>>(vector: V, to: *mut V::Element) {
    // SAFETY: the caller's promise.
    vector.store_slice(unsafe { slice::from_raw_parts_mut(to, V::LEN) });
}

/// Starts to bring any address, valid or not, into the second-level cache.
#[inline(always)]
pub(super) fn fetch_soon<T>(address: *const T) {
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
