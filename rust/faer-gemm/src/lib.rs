//! Stands in for the crate of this name, and gives faer's matrix products to an engine of ours.
//!
//! The real one keeps a buffer for each thread, which is sized by the processor's cache and never
//! freed, and shares its work only through rayon's global pool. Our engine charges its scratch,
//! uses our threads, gives the same bits on any number of them, and can be stopped.

use std::any::TypeId;
use std::cell::Cell;
use std::mem;

/// One matrix of a [`FaerProduct`].
#[derive(Clone, Copy, Debug)]
pub struct FaerMatrix {
    /// The first element, or its real part.
    pub origin: *mut f64,
    /// From row to row, and from column to column, in elements.
    pub strides: [isize; 2],
    /// Whether its conjugate is meant.
    pub is_conjugate: bool,
}

/// `target = factor * left * right`, or `target +=` that, in `float64` or `complex128`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the formula names them")]
pub struct FaerProduct {
    pub rows: usize,
    pub cols: usize,
    pub depth: usize,
    pub target: FaerMatrix,
    pub left: FaerMatrix,
    pub right: FaerMatrix,
    /// Its real and its imaginary part.
    pub factor: [f64; 2],
    pub adds: bool,
    pub is_complex: bool,
}

// SAFETY: this is only a description. Every access through it is `unsafe`, and must rule out races.
unsafe impl Sync for FaerProduct {}

/// Computes a product, whose matrices are valid and whose target is apart from the others.
pub type Engine<'a> = &'a dyn Fn(&FaerProduct);

thread_local! {
    static ENGINE: Cell<Option<Engine<'static>>> = const { Cell::new(None) };
}

/// Runs `work`, whose products on this thread go to `engine`. That may unwind.
pub fn with_engine<R>(engine: Engine, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Engine<'static>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ENGINE.set(self.0);
        }
    }
    // SAFETY: the reference is taken back before this function ends, in whatever way.
    let engine = unsafe { mem::transmute::<Engine, Engine<'static>>(engine) };
    let _restore = Restore(ENGINE.replace(Some(engine)));
    work()
}

/// The engine chooses its own threads.
pub enum Parallelism {
    /// All that faer asks for without its `rayon` feature.
    None,
}

/// The work that faer would share among threads, if it had any.
pub const fn get_threading_threshold() -> usize {
    usize::MAX
}

/// What faer calls. If it `adds`, the target's own factor is one.
///
/// # Safety
/// The matrices must be valid, and the target apart from the others.
#[expect(clippy::too_many_arguments, reason = "the signature is faer's choice")]
pub unsafe fn gemm<T: 'static>(
    rows: usize,
    cols: usize,
    depth: usize,
    target: *mut T,
    target_col_stride: isize,
    target_row_stride: isize,
    adds: bool,
    left: *const T,
    left_col_stride: isize,
    left_row_stride: isize,
    right: *const T,
    right_col_stride: isize,
    right_row_stride: isize,
    _target_factor: T,
    factor: T,
    _conjugates_target: bool,
    conjugates_left: bool,
    conjugates_right: bool,
    _: Parallelism,
) {
    let is_complex = TypeId::of::<T>() != TypeId::of::<f64>();
    assert!(!is_complex || size_of::<T>() == 16, "only double precision is decomposed");
    let operand = |origin: *const T, strides, is_conjugate| FaerMatrix {
        origin: origin.cast_mut().cast(),
        strides,
        is_conjugate,
    };
    // SAFETY: faer's types of these sizes are one `f64`, and two.
    let factor = unsafe {
        if is_complex { mem::transmute_copy(&factor) } else { [mem::transmute_copy(&factor), 0.0] }
    };
    ENGINE.get().expect("faer runs with an engine")(&FaerProduct {
        rows,
        cols,
        depth,
        target: operand(target, [target_row_stride, target_col_stride], false),
        left: operand(left, [left_row_stride, left_col_stride], conjugates_left),
        right: operand(right, [right_row_stride, right_col_stride], conjugates_right),
        factor,
        adds,
        is_complex,
    });
}
