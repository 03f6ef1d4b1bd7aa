//! The pool's own heap, which nothing charges, does not grow with the number of calls.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Barrier;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use tensorscope_core::testing::Fixture;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, SeqCst);
        // SAFETY: the caller gives a layout that is not empty.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, SeqCst);
        // SAFETY: `alloc` took this block from the system with this layout.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn calls_leave_nothing_behind_while_a_long_op_holds_every_worker() {
    const THREADS: usize = 65;
    let (fixture, all) = (Fixture::with(THREADS, 1 << 30), Barrier::new(THREADS + 1));
    let run = |work: &(dyn Fn(&mut u32) + Sync), values: &mut [u32]| {
        fixture.ctx().for_each_chunk(values, 1, |_, value| work(&mut value[0])).unwrap();
    };
    let (growth, counts) = thread::scope(|scope| {
        scope.spawn(|| run(&|_| (0..2).for_each(|_| _ = all.wait()), &mut [0; THREADS]));
        all.wait();
        let (before, mut counts) = (LIVE_BYTES.load(SeqCst), [0; THREADS]);
        (0..1000).for_each(|_| run(&|count| *count += 1, &mut counts));
        let growth = LIVE_BYTES.load(SeqCst) - before;
        all.wait();
        (growth, counts)
    });
    assert_eq!(counts, [1000; THREADS]);
    assert!(growth < 4096, "a thousand calls left {growth} bytes");
}
