//! A reader that returns to its caller when a stream has no bytes yet, and goes on when it has.
//!
//! The readers are `async` for this alone. There is no executor, and nothing is ever woken.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::ptr::NonNull;
use std::task::{self, Poll, Waker};

use tensorscope_base::Result;
use tensorscope_core::memory::footprint;
use tensorscope_core::{Charge, Context};

use crate::Stream;

/// Answers [`Stream::try_read`] during one [`Resumable::resume`].
pub type Supply<'a> = dyn FnMut(&mut [u8]) -> Result<Poll<usize>> + 'a;

thread_local! {
    /// The supply of the reader that this thread is resuming.
    static SUPPLY: Cell<Option<NonNull<Supply<'static>>>> = const { Cell::new(None) };
}

/// The stream of a [`Resumable`]. It has no buffer: bytes go from the supply to their tensor.
pub struct Supplied;

impl Stream for Supplied {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        let mut supply = SUPPLY.take().expect("a supplied stream is read only while it is resumed");
        // SAFETY: `resume` withdraws the pointer before its borrow ends, and taking it out has made
        // this the only user.
        let outcome = unsafe { supply.as_mut()(into) };
        SUPPLY.set(Some(supply));
        outcome
    }
}

/// A reader and all that it has read so far, on the heap. Dropping it frees both.
pub struct Resumable<'a, T> {
    reader: Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>,
    _charge: Charge,
}

impl<'a, T> Resumable<'a, T> {
    /// Keeps the reader that `start` makes.
    // Inlined, the reader's first copy would stay on the stack at each level of a recursion.
    #[inline(never)]
    pub fn new<F>(ctx: &Context, start: impl FnOnce() -> F) -> Result<Self>
    where
        F: Future<Output = Result<T>> + Send + 'a,
    {
        let _charge = ctx.charge(footprint(size_of::<F>()) as u64)?;
        Ok(Self { reader: Box::pin(start()), _charge })
    }

    /// Goes on until the reader ends, or its [`Supplied`] stream finds `supply` pending. It must
    /// not be resumed after a result or an error.
    pub fn resume(&mut self, supply: &mut Supply) -> Result<Poll<T>> {
        struct Withdraw(Option<NonNull<Supply<'static>>>);
        impl Drop for Withdraw {
            fn drop(&mut self) {
                SUPPLY.set(self.0);
            }
        }
        // SAFETY: only the lifetime changes, and the guard withdraws the pointer even on a panic.
        let supply =
            unsafe { std::mem::transmute::<NonNull<Supply>, NonNull<Supply>>(supply.into()) };
        let _guard = Withdraw(SUPPLY.replace(Some(supply)));
        match poll(self.reader.as_mut()) {
            Poll::Ready(outcome) => outcome.map(Poll::Ready),
            Poll::Pending => Ok(Poll::Pending),
        }
    }
}

/// A reader can await another, which is how one recurses.
impl<T> Future for Resumable<'_, T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context) -> Poll<Result<T>> {
        self.reader.as_mut().poll(context)
    }
}

/// Runs a reader whose stream is never pending, as a file and a slice are not.
pub fn at_once<T>(reader: impl Future<Output = T>) -> T {
    match poll(pin!(reader)) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => unreachable!("the stream has its bytes at hand"),
    }
}

fn poll<F: Future + ?Sized>(reader: Pin<&mut F>) -> Poll<F::Output> {
    reader.poll(&mut task::Context::from_waker(Waker::noop()))
}
