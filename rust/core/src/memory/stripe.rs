//! State that is spread over cache lines, so that threads seldom share it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sync::thread_local;

/// The model checker gets further with few.
const STRIPES: usize = if cfg!(shuttle) { 2 } else { 32 };

/// Two lines, because processors fetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
struct CacheAligned<T>(T);

/// Several values of one kind, of which each thread has its usual one.
#[derive(Default)]
pub struct Striped<T>([CacheAligned<T>; STRIPES]);

impl<T> Striped<T> {
    /// Makes each stripe with `make`.
    pub fn new(mut make: impl FnMut() -> T) -> Self {
        Self(std::array::from_fn(|_| CacheAligned(make())))
    }

    /// The calling thread's stripe. Other threads may share it.
    #[inline]
    pub fn local(&self) -> &T {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        thread_local! { static INDEX: Cell<usize> = const { Cell::new(STRIPES) }; }
        let index = INDEX.with(|index| {
            if index.get() == STRIPES {
                index.set(NEXT.fetch_add(1, Ordering::Relaxed) % STRIPES);
            }
            index.get()
        });
        &self.0[index % STRIPES].0
    }

    /// Every stripe.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|padded| &padded.0)
    }
}
