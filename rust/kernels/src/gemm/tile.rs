//! The register-tiled product, and the packing of its right operand.
//!
//! A tile is six rows by one panel of the result, held in vector registers while the whole depth
//! is summed. Elements of the left operand are broadcast from wherever its rows lie, so it needs
//! no packing. A strip of six such rows stays in the first-level cache while the panels stream
//! past it from the second.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use tensorscope_base::DType;

use super::lane::{Lane, Vector, with_lane};
use super::{Gemm, Matrix, pieces};
use crate::dispatch::unrolled;
use crate::raw::{fetch_soon, load, prefetch, store};
use crate::with_simd;

const CACHE_LINE: usize = 64;

/// Steps of depth in one pass of the inner loop. Given more, the compiler reorders the sums of
/// groups, and on arm64 loads far ahead. Either way, sums spill from their registers.
const fn steps_of<T: Lane>() -> usize {
    if cfg!(target_arch = "aarch64") || matches!(T::DTYPE, DType::Int32) { 1 } else { 4 }
}

/// Rows of the right operand that are packed across all panels before the next ones, so that its
/// memory is read as a few long streams.
const PACKED_TOGETHER: usize = 8;

/// A block of the right operand, packed.
///
/// Its columns are cut into panels of [`Gemm::panel_width`], the last one padded with zeros. Each
/// panel is a row-major matrix of the accumulator dtype, and they follow each other without gaps.
#[derive(Clone, Copy, Debug)]
pub struct Panels {
    origin: *mut u8,
    depth: usize,
    cols: usize,
    /// Where the memory starts that is wanted next, and its bytes.
    upcoming: (*const u8, usize),
}

impl Panels {
    /// The panels of a `depth` by `cols` block that was packed at `origin` earlier.
    pub fn at(origin: *const u8, depth: usize, cols: usize) -> Self {
        Self { origin: origin.cast_mut(), depth, cols, upcoming: (origin, 0) }
    }

    /// Asks a product with these panels to fetch as much of `upcoming` as it has time for.
    pub fn fetching(self, upcoming: &[u8]) -> Self {
        Self { upcoming: (upcoming.as_ptr(), upcoming.len()), ..self }
    }
}

impl Gemm {
    /// The rows of a tile.
    pub const TILE_ROWS: usize = 6;

    /// The columns of a tile.
    pub fn panel_width(self) -> usize {
        with_simd!(self.isa, simd => panel_bytes(simd)) / self.accumulator.size()
    }

    /// Packs a block of the right operand, of any dtype and strides.
    ///
    /// # Safety
    /// See the [module's notes](super). `workspace` must have room for the block in the
    /// accumulator dtype, with its columns rounded up to whole panels.
    pub unsafe fn pack(self, right: &Matrix, workspace: *mut u8) -> Panels {
        let (depth, width) = (right.rows, self.panel_width());
        let panel = |col: usize| {
            Matrix::row_major(workspace, self.accumulator, depth, width)
                .shifted((col * depth) as isize)
        };
        let whole = right.cols / width * width;
        if self.has_native_rows(right) {
            // SAFETY: the caller's promise.
            with_simd!(self.isa, simd => unsafe { pack_rows(simd, right, whole, workspace) });
        } else {
            let together = if right.is_column_major() { depth } else { 4 * PACKED_TOGETHER };
            for rows in pieces(depth, together) {
                for cols in pieces(whole, width) {
                    let target = panel(cols.start).block(rows.clone(), 0..width);
                    // SAFETY: the block lies within `right`, and the panel within the workspace.
                    unsafe { self.copy(&right.block(rows.clone(), cols), &target) };
                }
            }
        }
        if whole < right.cols {
            let (source, last) = (right.block(0..depth, whole..right.cols), panel(whole));
            // SAFETY: these columns lie within `right`, and the workspace has their whole panel.
            unsafe {
                // Whatever the workspace held might be subnormal, which is slow to multiply.
                last.origin.write_bytes(0, depth * width * self.accumulator.size());
                self.copy(&source, &last.block(0..depth, 0..source.cols));
            }
        }
        Panels::at(workspace, depth, right.cols)
    }

    /// Sets `out` to the product, or adds the product to it. `left` and `out` must have
    /// [native rows](Self::has_native_rows).
    ///
    /// Each element is summed in order of depth, so its value does not depend on where the
    /// driver cuts rows or columns.
    ///
    /// # Safety
    /// See the [module's notes](super). The workspace of `right` must be as these kernels'
    /// [`pack`](Self::pack) left it.
    pub unsafe fn multiply(self, left: &Matrix, right: &Panels, out: &Matrix, add: bool) {
        assert!(self.has_native_rows(left) && self.has_native_rows(out));
        assert!((left.rows, left.cols, right.cols) == (out.rows, right.depth, out.cols));
        if self.accumulator == DType::Int32 {
            // SAFETY: the caller's promise, and the checks above.
            return with_simd!(self.isa, simd => unsafe { multiply::<_, i32>(simd, left, right, out, add) });
        }
        with_lane!(self.accumulator, T => with_simd!(self.isa, simd => {
            // SAFETY: the caller's promise, and the checks above.
            unsafe { multiply::<_, T>(simd, left, right, out, add) }
        }));
    }
}

/// Six rows of two vectors fill 16 registers, with the operands; six rows of four fill 32.
const fn panel_vectors<S: Simd>() -> usize {
    if cfg!(target_arch = "aarch64") || size_of::<S::u8s>() == 64 { 4 } else { 2 }
}

#[inline(always)]
fn panel_bytes<S: Simd>(_: S) -> usize {
    panel_vectors::<S>() * S::u8s::LEN
}

/// Packs the first `cols` columns, a whole number of panels, from native rows.
#[inline(always)]
unsafe fn pack_rows<S: Simd>(simd: S, right: &Matrix, cols: usize, workspace: *mut u8) {
    let (depth, size, width) = (right.rows, right.dtype.size(), panel_bytes(simd));
    let (origin, stride) = (right.origin, right.row_stride * size as isize);
    for first in (0..depth).step_by(PACKED_TOGETHER) {
        for col in (0..cols * size).step_by(width) {
            for row in first..depth.min(first + PACKED_TOGETHER) {
                // SAFETY: one row of one panel, within `right` and within the workspace.
                unsafe {
                    let source = origin.offset(row as isize * stride).add(col);
                    prefetch(source.wrapping_offset(stride.wrapping_mul(PACKED_TOGETHER as isize)));
                    source.copy_to_nonoverlapping(workspace.add(col * depth + row * width), width);
                }
            }
        }
    }
}

/// The operands of one tile. It may have fewer rows or columns than the registers hold.
struct Tile<T> {
    left: *const T,
    left_stride: isize,
    panel: *const T,
    depth: usize,
    out: *mut T,
    out_stride: isize,
    rows: usize,
    cols: usize,
    add: bool,
    /// The first of three rows to fetch meanwhile, and the step from one to the next.
    ahead: (*const T, isize),
    /// Other memory to fetch meanwhile, and its bytes for each step of depth.
    upcoming: (*const u8, usize),
}

#[inline(always)]
unsafe fn multiply<S: Simd, T: Lane>(
    simd: S,
    left: &Matrix,
    right: &Panels,
    out: &Matrix,
    add: bool,
) {
    let width = panel_bytes(simd) / size_of::<T>();
    let steps = out.rows.div_ceil(Gemm::TILE_ROWS) * out.cols.div_ceil(width) * right.depth;
    let (mut upcoming, pace) = match right.upcoming {
        (start, 0) => (start, 0),
        (start, bytes) => (start, bytes.div_ceil(steps.max(1)).min(CACHE_LINE / steps_of::<T>())),
    };
    for row in (0..out.rows).step_by(Gemm::TILE_ROWS) {
        for (index, col) in (0..out.cols).step_by(width).enumerate() {
            // The first two tiles of a strip each fetch half of the next one.
            let ahead = if index < 2 { row + Gemm::TILE_ROWS + 3 * index } else { row };
            let tile = Tile::<T> {
                left: left.at(row, 0),
                left_stride: left.row_stride,
                panel: right.origin.cast::<T>().wrapping_add(col * right.depth),
                depth: right.depth,
                out: out.at(row, col),
                out_stride: out.row_stride,
                rows: Gemm::TILE_ROWS.min(out.rows - row),
                cols: width.min(out.cols - col),
                add,
                ahead: (left.at::<T>(ahead, 0).cast_const(), left.row_stride),
                upcoming: (upcoming, pace),
            };
            upcoming = upcoming.wrapping_add(pace * right.depth);
            // SAFETY: the tile lies within the matrices, and fits the registers chosen for it.
            unsafe {
                match (const { panel_vectors::<S>() == 4 }, tile.cols > width / 2) {
                    (true, true) => tile.run::<S, 4>(simd),
                    (true, false) | (false, true) => tile.run::<S, 2>(simd),
                    (false, false) => tile.run::<S, 1>(simd),
                }
            }
        }
    }
}

impl<T: Lane> Tile<T> {
    #[inline(always)]
    unsafe fn run<S: Simd, const VECTORS: usize>(&self, simd: S) {
        // SAFETY: the caller's promise; there are enough registers for the rows.
        unsafe {
            match self.rows {
                ..=2 => self.outlined::<S, 2, VECTORS>(simd),
                3..=4 => self.outlined::<S, 4, VECTORS>(simd),
                _ => self.outlined::<S, 6, VECTORS>(simd),
            }
        }
    }

    /// A function of its own has every register to itself.
    #[inline(never)]
    unsafe fn outlined<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe { self.write(simd, self.sum::<S, ROWS, VECTORS>(simd)) },
        );
    }

    #[inline(always)]
    unsafe fn sum<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
    ) -> [[Vector<T, S>; VECTORS]; ROWS] {
        let (lanes, line) = (Vector::<T, S>::LEN, CACHE_LINE / size_of::<T>());
        let zero = Vector::<T, S>::splat(simd, T::default());
        let mut sums = [[zero; VECTORS]; ROWS];
        let mut rows = [self.left; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            // A surplus row repeats the last one, and is not written.
            let index = index.min(self.rows - 1) as isize;
            *row = self.left.wrapping_offset(index * self.left_stride);
            let out = self.out.wrapping_offset(index * self.out_stride);
            unrolled!(vector in VECTORS => if (vector * lanes).is_multiple_of(line) {
                prefetch(out.wrapping_add(vector * lanes));
            });
            prefetch(out.wrapping_add(VECTORS * lanes - 1));
        }
        let (mut k, (mut upcoming, pace)) = (0, self.upcoming);
        while k + steps_of::<T>() <= self.depth {
            // The left operand of groups is always staged, and so is in the cache.
            unrolled!(row in 3 => if const { !matches!(T::DTYPE, DType::Int32) } {
                prefetch(self.ahead.0.wrapping_offset(row as isize * self.ahead.1).wrapping_add(k));
            });
            fetch_soon(upcoming);
            upcoming = upcoming.wrapping_add(steps_of::<T>() * pace);
            // SAFETY: these steps lie within the depth.
            unrolled!(step in steps_of::<T>() => unsafe { self.step(simd, &rows, k + step, &mut sums) });
            k += steps_of::<T>();
        }
        for k in k..self.depth {
            // SAFETY: the step lies within the depth.
            unsafe { self.step(simd, &rows, k, &mut sums) };
        }
        sums
    }

    /// Adds the outer product of column `k` of the left operand and row `k` of the panel.
    #[inline(always)]
    unsafe fn step<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        rows: &[*const T; ROWS],
        k: usize,
        sums: &mut [[Vector<T, S>; VECTORS]; ROWS],
    ) {
        let lanes = Vector::<T, S>::LEN;
        let mut right = sums[0];
        unrolled!(vector in VECTORS => {
            let index = (k * panel_vectors::<S>() + vector) * lanes;
            // SAFETY: the caller keeps `k` within the depth, and panels are padded.
            right[vector] = unsafe { load(simd, self.panel.add(index)) };
        });
        unrolled!(row in ROWS => {
            // SAFETY: the caller keeps `k` within the depth.
            let left = Vector::<T, S>::splat(simd, unsafe { *rows[row].add(k) });
            unrolled!(vector in VECTORS => {
                sums[row][vector] = T::fma::<S>(left, right[vector], sums[row][vector]);
            });
        });
    }

    #[inline(always)]
    unsafe fn write<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: [[Vector<T, S>; VECTORS]; ROWS],
    ) {
        let lanes = Vector::<T, S>::LEN;
        let is_whole = self.rows == ROWS && self.cols == VECTORS * lanes;
        let mut spare = MaybeUninit::<[[Vector<T, S>; VECTORS]; ROWS]>::uninit();
        let (target, stride) = match is_whole {
            true => (self.out, self.out_stride),
            false => (spare.as_mut_ptr().cast(), (VECTORS * lanes) as isize),
        };
        // SAFETY: `target` has room for every register. A partial tile goes by way of `spare`.
        unsafe {
            unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
                let target = target.offset(row as isize * stride).add(vector * lanes);
                let mut sum = sums[row][vector];
                if self.add && is_whole {
                    sum += load::<S, Vector<T, S>>(simd, target);
                }
                store(sum, target);
            }));
            if !is_whole {
                self.write_partial(target, VECTORS * lanes);
            }
        }
    }

    #[inline(never)]
    unsafe fn write_partial(&self, sums: *const T, stride: usize) {
        for row in 0..self.rows {
            for col in 0..self.cols {
                // SAFETY: the element lies within the tile, in the result and in `sums`.
                unsafe {
                    let out = self.out.offset(row as isize * self.out_stride).add(col);
                    let sum = *sums.add(row * stride + col);
                    *out = if self.add { (*out).plus(sum) } else { sum };
                }
            }
        }
    }
}
