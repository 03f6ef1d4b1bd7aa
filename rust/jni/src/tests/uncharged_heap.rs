//! No op takes more than a small constant of uncharged heap, on any thread.
//!
//! Buffers bypass the global allocator, so what it sees beyond the heap charges is uncharged.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use tensorscope_base::Result;
use tensorscope_core::memory::Metered;
use tensorscope_core::testing::Fixture;
use tensorscope_core::{Account, Context};

use super::{SAMPLES, SampleInputs};

const ALLOWANCE: i64 = 32 << 10;
const SIZES: [(usize, usize); 3] = [(400, 500), (100_000, 3), (3, 100_000)];

static LIVE: AtomicI64 = AtomicI64::new(0);
static WORST: AtomicI64 = AtomicI64::new(0);

thread_local! {
    /// The op's account, on threads that count. Other tests run beside this one.
    static WATCHED: Cell<Option<&'static Account>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Metered<Counting> = Metered(Counting);

// SAFETY: it passes each call on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(account) = WATCHED.get() {
            let live = LIVE.fetch_add(layout.size() as i64, Relaxed) + layout.size() as i64;
            WORST.fetch_max(live - account.budget().heap_charges() as i64, Relaxed);
        }
        // SAFETY: as the caller vouches.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        if WATCHED.get().is_some() {
            LIVE.fetch_sub(layout.size() as i64, Relaxed);
        }
        // SAFETY: as the caller vouches.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The most uncharged heap that `op` has at any moment.
fn worst(op: impl FnOnce() -> Result<()>) -> Result<i64> {
    LIVE.store(0, Relaxed);
    WORST.store(0, Relaxed);
    op().map(|()| WORST.load(Relaxed))
}

fn watch_all_threads(ctx: &Context<'static>) {
    let (threads, account) = (ctx.pool().threads(), &**ctx.account());
    let all_here = Barrier::new(threads);
    let watch = |_| {
        all_here.wait();
        WATCHED.set(Some(account));
        Ok(())
    };
    ctx.run(threads, watch).unwrap();
}

#[test]
fn no_op_takes_uncharged_heap() {
    let (ctx, operands) = (Box::leak(Box::new(Fixture::new())).ctx(), Fixture::with(1, 8 << 30));
    watch_all_threads(&ctx);

    let control = worst(|| {
        let _buffer = ctx.scratch::<u8>(1 << 20)?;
        ctx.for_each_chunk(&mut [(); 3], 1, |_, _| drop(std::hint::black_box(vec![0u8; 100_000])))
    });
    assert!(control.unwrap() > ALLOWANCE, "the check cannot fail");

    for (name, sample) in SAMPLES.iter().copied().flatten() {
        for ((rows, columns), contiguous) in
            SIZES.into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let inputs = SampleInputs { ctx: operands.ctx(), contiguous, rows, columns };
            let case = format!("{name} at {rows} by {columns}");
            let bytes =
                worst(|| sample(&ctx, &inputs)).unwrap_or_else(|error| panic!("{case}: {error}"));
            assert!(bytes <= ALLOWANCE, "{case} took {bytes} uncharged bytes");
            assert_eq!(ctx.account().used(), 0, "{case} left a charge");
        }
    }
}
