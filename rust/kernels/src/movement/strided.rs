//! Copies between strided runs and planes. They depend on an element's width alone.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x2};

use crate::{Isa, with_simd};

/// A two-dimensional copy. Each pair gives the figure for rows, then for columns.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// How many rows and columns there are.
    pub shape: [usize; 2],
    /// The source's strides.
    pub source: [isize; 2],
    /// The target's strides.
    pub target: [isize; 2],
}

impl Plane {
    fn transposed(self) -> Self {
        let Self { shape, source, target } = self;
        Self {
            shape: [shape[1], shape[0]],
            source: [source[1], source[0]],
            target: [target[1], target[0]],
        }
    }
}

/// Copies `len` elements of `width` bytes: a gather, a scatter, a fill or a reversal.
///
/// # Safety
/// The source's elements must be readable and the target's writable, and the two must not overlap.
#[inline]
pub unsafe fn copy_run(
    isa: Isa,
    width: usize,
    source: *const u8,
    source_stride: isize,
    target: *mut u8,
    target_stride: isize,
    len: usize,
) {
    let plane = Plane { shape: [1, len], source: [0, source_stride], target: [0, target_stride] };
    // SAFETY: the plane is the caller's run.
    unsafe { copy_rows(isa, width, source, target, plane) }
}

/// Copies a plane of elements of `width` bytes, in whatever order suits the cache.
///
/// # Safety
/// The source's elements must be readable and the target's writable, and the two must not overlap.
pub unsafe fn copy_plane(isa: Isa, width: usize, source: *const u8, target: *mut u8, plane: Plane) {
    /// Rows shorter than this do not repay the cost of starting one.
    const SHORT: usize = 8;
    /// Rows that stay in the first-level cache while each of their columns is visited.
    const BAND: usize = 256;

    let by_columns = plane.target[0].unsigned_abs() < plane.target[1].unsigned_abs();
    let plane = if by_columns { plane.transposed() } else { plane };
    let [rows, columns] = plane.shape;
    let transposes = plane.source[0] == 1 && plane.target[1] == 1 && plane.source[1].abs() > 1;
    // SAFETY: every branch copies exactly the caller's plane.
    unsafe {
        if transposes && width < 16 && rows.min(columns) >= 16 / width {
            transpose(isa, width, source, target, plane);
        } else if columns < SHORT && rows > columns {
            for start in (0..rows).step_by(BAND) {
                let band = Plane { shape: [BAND.min(rows - start), columns], ..plane };
                let bytes = (start * width) as isize;
                let source = source.offset(bytes * plane.source[0]);
                let target = target.offset(bytes * plane.target[0]);
                copy_rows(isa, width, source, target, band.transposed());
            }
        } else {
            copy_rows(isa, width, source, target, plane);
        }
    }
}

unsafe fn copy_rows(isa: Isa, width: usize, source: *const u8, target: *mut u8, plane: Plane) {
    if plane.shape[1] == 0 {
        return;
    }
    // SAFETY: the caller vouches for the plane, whose elements have this width.
    unsafe {
        match width {
            1 => copy_rows_of::<u8>(isa, source.cast(), target.cast(), plane),
            2 => copy_rows_of::<u16>(isa, source.cast(), target.cast(), plane),
            4 => copy_rows_of::<u32>(isa, source.cast(), target.cast(), plane),
            8 => copy_rows_of::<u64>(isa, source.cast(), target.cast(), plane),
            16 => copy_rows_of::<[u64; 2]>(isa, source.cast(), target.cast(), plane),
            _ => unreachable!("no dtype has {width} bytes"),
        }
    }
}

unsafe fn copy_rows_of<T: Copy>(isa: Isa, source: *const T, target: *mut T, plane: Plane) {
    // SAFETY: the caller vouches for the plane.
    with_simd!(isa, _ => unsafe { each_row(source, target, plane) });
}

#[inline(always)]
unsafe fn each_row<T: Copy>(source: *const T, target: *mut T, plane: Plane) {
    let Plane { shape: [rows, len], source: from, target: to } = plane;
    for row in 0..rows as isize {
        // SAFETY: the row is one of the caller's plane, and is not empty.
        unsafe {
            let (source, target) = (source.offset(row * from[0]), target.offset(row * to[0]));
            // With a constant stride the loop becomes vector loads and shuffles.
            match (from[1], to[1]) {
                // Zen 3's `memcpy` is ten times slower if the target is just further into its page.
                (1, 1) if (1..32).contains(&(target.addr().wrapping_sub(source.addr()) % 4096)) => {
                    crate::raw::write_each(target, len, |index| source.add(index).read());
                }
                (1, 1) => target.copy_from_nonoverlapping(source, len),
                (0, 1) => {
                    let value = source.read();
                    (0..len).for_each(|index| target.add(index).write(value));
                }
                (-1, 1) => copy_stepping(source, -1, target, 1, len),
                (2, 1) => copy_stepping(source, 2, target, 1, len),
                (3, 1) => copy_stepping(source, 3, target, 1, len),
                (from, to) => copy_stepping(source, from, target, to, len),
            }
        }
    }
}

#[inline(always)]
unsafe fn copy_stepping<T>(source: *const T, from: isize, target: *mut T, to: isize, len: usize) {
    for index in 0..len as isize {
        // SAFETY: the caller vouches for `len` elements at these strides.
        unsafe { target.offset(index * to).write(source.offset(index * from).read()) }
    }
}

/// Copies a plane whose source is contiguous down its columns and whose target along its rows.
unsafe fn transpose(isa: Isa, width: usize, source: *const u8, target: *mut u8, plane: Plane) {
    // SAFETY: the caller vouches for the plane, whose elements have this width.
    with_simd!(isa, simd => unsafe {
        match width {
            1 => transpose_tiles::<_, u8x16<_>, 16>(simd, source.cast(), target.cast(), plane),
            2 => transpose_tiles::<_, u16x8<_>, 8>(simd, source.cast(), target.cast(), plane),
            4 => transpose_tiles::<_, u32x4<_>, 4>(simd, source.cast(), target.cast(), plane),
            8 => transpose_tiles::<_, u64x2<_>, 2>(simd, source.cast(), target.cast(), plane),
            _ => unreachable!("a vector holds no square of {width} bytes"),
        }
    });
}

/// Transposes `N` by `N` squares in registers. The plane must be at least that large.
#[inline(always)]
unsafe fn transpose_tiles<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    source: *const V::Element,
    target: *mut V::Element,
    plane: Plane,
) {
    /// Target rows that are filled together, so that their cache lines are complete when evicted.
    const BAND: usize = 128;
    let Plane { shape: [rows, columns], source: [_, from], target: [to, _] } = plane;
    for band in (0..rows).step_by(BAND) {
        for column in (0..columns).step_by(N) {
            // A last, partial square is moved back to overlap its neighbour.
            let column = column.min(columns - N) as isize;
            for row in (band..rows.min(band + BAND)).step_by(N) {
                let row = row.min(rows - N) as isize;
                // SAFETY: the square lies within the caller's plane.
                unsafe {
                    let (source, target) = (source.offset(row), target.offset(column));
                    let mut square = [V::splat(simd, source.read()); N];
                    for (line, vector) in (column..).zip(&mut square) {
                        let values = source.offset(line * from).cast::<V::Array>().read();
                        *vector = V::load_array(simd, values);
                    }
                    for (line, vector) in (row..).zip(transpose_square(square)) {
                        target.offset(line * to).cast::<V::Array>().write(vector.to_array());
                    }
                }
            }
        }
    }
}

/// Each perfect shuffle rotates the bits of an element's index by one; `log N` swap its halves.
#[inline(always)]
fn transpose_square<S: Simd, V: SimdBase<S>, const N: usize>(mut square: [V; N]) -> [V; N] {
    for _ in 0..N.ilog2() {
        let before = square;
        for pair in 0..N / 2 {
            (square[2 * pair], square[2 * pair + 1]) =
                before[pair].interleave(before[pair + N / 2]);
        }
    }
    square
}
