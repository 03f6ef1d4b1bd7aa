//! Decompositions by faer and Fourier transforms by rustfft, on slices.
//!
//! Like the kernels, nothing here sees a tensor or starts a thread. faer works in the caller's
//! scratch. Only making a transform's plan allocates, within a bound that the caller charges first.
//!
//! No public function is generic, so both crates are compiled here once, beside the kernels.

pub mod decomposition;
pub mod fourier;
