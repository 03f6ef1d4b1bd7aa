//! A lock for a few instructions' work.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use crate::sync::atomic::AtomicBool;
use crate::sync::thread;

/// How often a waiter yields before it sleeps, in case the holder has a lower priority.
const YIELDS: usize = 100;

/// Like a mutex, but unlocking is a plain store, which matters to an op on a tiny tensor. Nobody
/// wakes a waiter, so hold it only briefly.
#[derive(Default)]
pub struct Latch<T> {
    is_held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder reaches the value.
unsafe impl<T: Send> Sync for Latch<T> {}

/// A held [`Latch`].
pub struct Latched<'a, T>(&'a Latch<T>, std::marker::PhantomData<&'a mut T>);

impl<T> Latch<T> {
    /// An open latch.
    #[inline]
    pub fn new(value: T) -> Self {
        Self { is_held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    /// The value, which an exclusive borrow needs no lock for.
    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// Waits until it is this thread's.
    #[inline]
    pub fn lock(&self) -> Latched<'_, T> {
        if self.is_held.swap(true, Acquire) {
            self.wait();
        }
        Latched(self, std::marker::PhantomData)
    }

    #[cold]
    fn wait(&self) {
        for attempt in 0.. {
            if !self.is_held.load(Relaxed) && !self.is_held.swap(true, Acquire) {
                return;
            } else if attempt < YIELDS {
                thread::yield_now();
            } else {
                thread::sleep(Duration::from_micros(50));
            }
        }
    }
}

impl<T> Deref for Latched<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the latch is held.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Latched<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the latch is held, and this is its one guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Latched<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_held.store(false, Release);
    }
}
