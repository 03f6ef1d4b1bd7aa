//! The C allocator, which has the small blocks.
//!
//! They bypass Rust's global allocator, so its meter does not count them.

#[cfg_attr(all(target_os = "linux", target_env = "gnu", not(miri)), path = "glibc.rs")]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu", not(miri))), path = "other.rs")]
mod native;

pub(crate) use native::{allocate, free, trim};

/// What [`allocate`] aligns to.
pub(crate) const ALIGNMENT: usize = 16;
