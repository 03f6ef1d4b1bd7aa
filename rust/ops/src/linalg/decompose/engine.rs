//! faer's matrix products, on our product engine.
//!
//! The target is cut into blocks that stay in the cache. The engine computes each into scratch, and
//! that is then scaled and added. The cut depends on shapes alone, so no value depends on threads.

use std::panic::{self, AssertUnwindSafe};

use smallvec::SmallVec;
use tensorscope_base::{Complex, DType, Error, Result};
use tensorscope_core::Context;
use tensorscope_core::memory::footprint;
use tensorscope_kernels::Isa;
use tensorscope_kernels::gemm::scaled::store_scaled;
use tensorscope_numerics::decomposition::{FaerMatrix, FaerProduct, with_engine};

use crate::product::split::even_step;
use crate::product::{Origin, Product, ProductAxis};

type Number = Complex<f64>;

/// The most rows and columns of a block of real numbers. A complex one has half as many of each.
const BLOCK: [usize; 2] = [192, 256];
/// Up to this many multiplications, planning would take longer than a plain loop.
const TINY: usize = 512;
/// From this many, a lone block is cut in two. The workers are awake, so that repays a second one.
const HALVED: usize = 200_000;
/// The most that the engine takes for each thread.
const PACKING_BYTES: u64 = 3 << 19;

/// Runs `work`, whose calls of faer multiply on up to so many threads. faer cannot pass an error
/// on, so a refusal or a stop unwinds through it.
pub fn serving(ctx: &Context, threads: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let engine = |request: &FaerProduct| {
        // SAFETY: faer vouches for its matrices.
        if let Err(error) = unsafe { multiply(ctx, threads, request) } {
            panic::resume_unwind(Box::new(error));
        }
    };
    panic::catch_unwind(AssertUnwindSafe(|| with_engine(&engine, work))).unwrap_or_else(|payload| {
        Err(*payload.downcast::<Error>().unwrap_or_else(|other| panic::resume_unwind(other)))
    })
}

/// No less than the products within a real matrix of this side are charged.
pub fn most_scratch(side: usize, threads: usize) -> u64 {
    if side.saturating_pow(3) <= TINY {
        return 0;
    }
    let block = footprint(side.min(BLOCK[0]) * side.min(BLOCK[1]) * size_of::<f64>()) as u64;
    (block + PACKING_BYTES) * threads as u64
}

/// # Safety
/// The matrices must be valid, and the target apart from the others.
unsafe fn multiply(ctx: &Context, threads: usize, request: &FaerProduct) -> Result<()> {
    let [down, along] = request.target.strides.map(isize::unsigned_abs);
    let it = &if down < along { transposed(request) } else { *request };
    if it.rows.saturating_mul(it.cols).saturating_mul(it.depth) <= TINY {
        // SAFETY: the caller's promise.
        unsafe { multiply_plainly(it) };
        return Ok(());
    }
    let parts = 1 + usize::from(it.is_complex);
    let step =
        |len: usize, most: usize, unit| even_step(len, len.div_ceil(most / parts), unit).min(len);
    let (rows, mut cols) = (step(it.rows, BLOCK[0], 6), step(it.cols, BLOCK[1], 32));
    if (rows, cols) == (it.rows, it.cols) && cols >= 32 && rows * cols * it.depth >= HALVED {
        cols = even_step(cols, 2, 16);
    }
    let across = it.cols.div_ceil(cols);
    let blocks = it.rows.div_ceil(rows) * across;
    // If the blocks would not come out nearly even, the threads share each one.
    let are_even = blocks >= 3 * threads || blocks.is_multiple_of(threads);
    let (participants, sharing) = if are_even { (threads, 1) } else { (1, threads) };
    let thread_scratch_len = rows * cols * parts * parts;
    let mut scratch = ctx.scratch::<f64>(thread_scratch_len * participants)?;
    ctx.run_with(blocks, &mut scratch, thread_scratch_len, |block, sums| {
        let (row, col) = (block / across * rows, block % across * cols);
        let block = FaerProduct {
            rows: rows.min(it.rows - row),
            cols: cols.min(it.cols - col),
            target: FaerMatrix { origin: at(it, &it.target, row, col), ..it.target },
            left: FaerMatrix { origin: at(it, &it.left, row, 0), ..it.left },
            right: FaerMatrix { origin: at(it, &it.right, 0, col), ..it.right },
            ..*it
        };
        let sums = &mut sums[..block.rows * block.cols * parts * parts];
        // SAFETY: the block lies within the caller's matrices, and its target is this task's alone.
        unsafe {
            real_product(&block).write_on(ctx, sharing, bytemuck::cast_slice_mut(sums))?;
            finish(ctx.isa(), &block, sums);
        }
        Ok(())
    })
}

fn transposed(it: &FaerProduct) -> FaerProduct {
    let turned = |it: FaerMatrix| FaerMatrix { strides: [it.strides[1], it.strides[0]], ..it };
    let (target, left, right) = (turned(it.target), turned(it.right), turned(it.left));
    FaerProduct { rows: it.cols, cols: it.rows, target, left, right, ..*it }
}

#[inline(always)]
fn at(it: &FaerProduct, matrix: &FaerMatrix, row: usize, col: usize) -> *mut f64 {
    let elements = row as isize * matrix.strides[0] + col as isize * matrix.strides[1];
    matrix.origin.wrapping_offset(elements << u8::from(it.is_complex))
}

fn real_product(it: &FaerProduct) -> Product<'static> {
    let dtype = if it.is_complex { DType::Complex128 } else { DType::Float64 };
    let ([down, left], [right, along]) = (it.left.strides, it.right.strides);
    let axes = [
        ProductAxis::new(Some((it.rows, down)), None),
        ProductAxis::new(Some((it.depth, left)), Some((it.depth, right))),
        ProductAxis::new(None, Some((it.cols, along))),
    ];
    let origins = [it.left, it.right].map(|it| Origin(it.origin.cast_const().cast(), dtype));
    Product::strided(origins, dtype, SmallVec::new(), axes).of_parts().0
}

/// Scales the sums of [`real_product`], and writes or adds them.
///
/// # Safety
/// The target must be valid.
unsafe fn finish(isa: Isa, it: &FaerProduct, sums: &[f64]) {
    let (plane, factor) = (it.rows * it.cols, it.factor[0]);
    let [left, right] = [it.left, it.right].map(|it| if it.is_conjugate { -1.0 } else { 1.0 });
    for (row, first) in (0..plane).step_by(it.cols).enumerate() {
        let sums = &sums[first..];
        // SAFETY: the row lies within the target.
        unsafe {
            if it.is_complex {
                for col in 0..it.cols {
                    let [rr, ri, ir, ii] = [0, 1, 2, 3].map(|pair| sums[pair * plane + col]);
                    store(
                        it,
                        row,
                        col,
                        Number { re: rr - left * right * ii, im: right * ri + left * ir },
                    );
                }
            } else if it.target.strides[1] == 1 {
                let target = std::slice::from_raw_parts_mut(at(it, &it.target, row, 0), it.cols);
                store_scaled(isa, target, sums, factor, it.adds);
            } else {
                (0..it.cols).for_each(|col| store(it, row, col, Number { re: sums[col], im: 0.0 }));
            }
        }
    }
}

/// # Safety
/// As for [`multiply`].
unsafe fn multiply_plainly(it: &FaerProduct) {
    for (row, col) in (0..it.rows).flat_map(|row| (0..it.cols).map(move |col| (row, col))) {
        let mut sum = Number::default();
        // SAFETY: every element lies within the caller's matrices.
        unsafe {
            for step in 0..it.depth {
                let (left, right) = (at(it, &it.left, row, step), at(it, &it.right, step, col));
                if it.is_complex {
                    let read = |at: *mut f64, matrix: &FaerMatrix| {
                        let number = at.cast::<Number>().read();
                        if matrix.is_conjugate { number.conj() } else { number }
                    };
                    sum = sum + read(left, &it.left) * read(right, &it.right);
                } else {
                    sum.re += *left * *right;
                }
            }
            store(it, row, col, sum);
        }
    }
}

/// # Safety
/// That element of the target must be valid.
#[inline(always)]
unsafe fn store(it: &FaerProduct, row: usize, col: usize, sum: Number) {
    let (target, [re, im]) = (at(it, &it.target, row, col), it.factor);
    // SAFETY: the caller's promise.
    unsafe {
        if it.is_complex {
            let (target, term) = (target.cast::<Number>(), sum * Number { re, im });
            *target = if it.adds { *target + term } else { term };
        } else {
            *target = if it.adds { *target + re * sum.re } else { re * sum.re };
        }
    }
}
