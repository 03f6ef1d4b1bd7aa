//! The layout of a packed right operand.
//!
//! Its columns are cut into *panels* of [`Gemm::panel_width`], the last one padded. A panel holds
//! its columns side by side, in order of depth, so that a tile reads it as one stream of vectors.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use fearless_simd::prelude::*;
use tensorscope_base::DType;

use super::bytes::OCTET;
use super::multipliers::widen_blocks;
use super::tile::tile_vectors;
use super::{Encoding, Gemm, Marks, Matrix, pieces};
use crate::movement::convert;
use crate::raw::{CACHE_LINE, prefetch};
use crate::with_simd;

/// The vectors across a panel. Six rows of two keep both of an x86 core's multipliers busy; arm64
/// has up to four. AVX-512 takes two panels at a time, as wider ones would be mostly padding where
/// there are few columns.
pub(crate) const PANEL_VECTORS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };

/// Rows of the right operand that are packed across all panels before the next ones, so that its
/// memory is read as a few long streams.
const PACKED_TOGETHER: usize = 8;

/// The most rows for which each tile widens half floats for itself.
const HALVES_IN_REGISTERS: usize = 32;

/// Some panels, from some depth on.
#[derive(Clone, Copy, Debug)]
pub struct Panels {
    /// Where the first one is.
    pub origin: *const u8,
    /// The bytes from one to the next.
    pub stride: usize,
    /// How many of their columns to compute.
    pub cols: usize,
    /// For [bytes](Encoding::Bytes) that have them, a zero point for each of those columns.
    /// Otherwise null.
    pub zero_points: *const i32,
    /// For bytes, where their products [could saturate](Marks), if anywhere.
    pub marks: Option<Marks>,
    /// Like panels that are wanted next, at any address, and how many bytes of each. A product
    /// fetches as much of them as it has time for.
    pub upcoming: (*const u8, usize),
}

// SAFETY: this is only a description. Every access through it is `unsafe`, and only reads.
unsafe impl Sync for Panels {}

impl Panels {
    /// Panels with no zero points, and nothing to fetch.
    #[inline]
    pub fn at(origin: *const u8, stride: usize, cols: usize) -> Self {
        Self { origin, stride, cols, zero_points: ptr::null(), marks: None, upcoming: (origin, 0) }
    }

    /// Some of the columns, from the start of a panel of this width on.
    #[inline]
    pub fn columns(self, cols: Range<usize>, width: usize) -> Self {
        debug_assert!(cols.start.is_multiple_of(width) && cols.end <= self.cols);
        let skipped = if self.zero_points.is_null() { 0 } else { cols.start };
        Self {
            origin: self.origin.wrapping_add(cols.start / width * self.stride),
            cols: cols.len(),
            zero_points: self.zero_points.wrapping_add(skipped),
            ..self
        }
    }
}

impl Gemm {
    /// The columns of a panel.
    #[inline]
    pub fn panel_width(self) -> usize {
        #[inline(always)]
        fn vector_bytes<S: Simd>(_: S) -> usize {
            S::u8s::LEN
        }
        PANEL_VECTORS * with_simd!(self.isa, simd => vector_bytes(simd)) / self.accumulator.size()
    }

    /// The columns of a tile that has all its rows.
    pub fn tile_width(self) -> usize {
        #[inline(always)]
        fn panels<S: Simd>(_: S) -> usize {
            tile_vectors::<S>() / PANEL_VECTORS
        }
        with_simd!(self.isa, simd => panels(simd)) * self.panel_width()
    }

    /// The depth that is stored as a whole. A product is cut only at its multiples, and operands
    /// are padded to one.
    #[inline]
    pub fn depth_unit(self) -> usize {
        match self.encoding {
            Encoding::Plain | Encoding::Unpacked(_) | Encoding::Half(_) => 1,
            Encoding::Bytes(_) => OCTET,
            Encoding::Blocks(format) | Encoding::BlocksByBytes(format, _) => format.len(),
        }
    }

    /// The bytes of a panel for each column, at this depth. It saturates.
    #[inline]
    pub fn column_bytes(self, depth: usize) -> usize {
        match self.encoding {
            Encoding::Plain | Encoding::Unpacked(_) => {
                depth.saturating_mul(self.accumulator.size())
            }
            Encoding::Half(_) => depth.saturating_mul(2),
            Encoding::Bytes(_) => depth.next_multiple_of(OCTET),
            Encoding::Blocks(format) | Encoding::BlocksByBytes(format, _) => {
                depth.div_ceil(format.len()).saturating_mul(format.column_bytes())
            }
        }
    }

    /// The bytes of a panel of this depth. It saturates.
    #[inline]
    pub fn panel_bytes(self, depth: usize) -> usize {
        self.column_bytes(depth).saturating_mul(self.panel_width())
    }

    /// The bytes of a row of the left operand, as the kernels read it, at this depth.
    #[inline]
    pub fn row_bytes(self, depth: usize) -> usize {
        match self.encoding {
            Encoding::Bytes(by) => depth.div_ceil(OCTET).saturating_mul(by.octet_bytes()),
            Encoding::BlocksByBytes(format, by) => {
                depth.div_ceil(format.len()).saturating_mul(format.left_bytes(by))
            }
            _ => depth.saturating_mul(self.accumulator.size()),
        }
    }

    /// Whether the left operand is of bytes, in a form that must be prepared.
    #[inline]
    pub fn takes_bytes(self) -> bool {
        matches!(self.encoding, Encoding::Bytes(_) | Encoding::BlocksByBytes(..))
    }

    /// Whether a product of this size must [widen](Self::widen) its panels. Decoding them once
    /// for many rows costs less than doing so in each tile.
    #[inline]
    pub fn needs_widening(self, rows: usize, depth: usize) -> bool {
        match self.encoding {
            Encoding::Half(_) => rows > HALVES_IN_REGISTERS,
            Encoding::Blocks(_) => rows > Self::FEW_ROWS || !depth.is_multiple_of(OCTET),
            _ => false,
        }
    }

    /// The stride of [plain](Self::plain) panels in a workspace. They start on cache lines.
    #[inline]
    pub fn workspace_stride(self, depth: usize) -> usize {
        self.plain().panel_bytes(depth).next_multiple_of(CACHE_LINE)
    }

    /// The kernels and the panels that read a right operand where it lies, if they can: it must
    /// be floats of the accumulator dtype, in contiguous rows of whole panels.
    #[inline]
    pub fn in_place(self, right: &Matrix) -> Option<(Self, Panels)> {
        let (width, size) = (self.panel_width(), self.accumulator.size());
        let is_ready = self.has_native_rows(right) && right.cols.is_multiple_of(width);
        (is_ready && self.accumulator.is_float()).then(|| {
            let encoding = Encoding::Unpacked(right.row_stride.wrapping_mul(size as isize));
            (Self { encoding, ..self }, Panels::at(right.origin, width * size, right.cols))
        })
    }

    /// Packs a block of the right operand, of any real dtype and strides, into plain panels.
    ///
    /// # Safety
    /// See the [module's notes](super). `target` must have room for the panels, `stride` apart.
    pub unsafe fn pack(self, right: &Matrix, target: *mut u8, stride: usize) -> Panels {
        let (depth, width) = (right.rows, self.panel_width());
        let panel = |col: usize| {
            let origin = target.wrapping_add(col / width * stride);
            Matrix::row_major(origin, self.accumulator, depth, width)
        };
        let whole = right.cols / width * width;
        if self.has_native_rows(right) {
            // SAFETY: the caller's promise, for whole panels of native rows.
            with_simd!(self.isa, simd => unsafe { pack_rows(simd, right, whole, target, stride) });
        } else if right.has_contiguous_rows() {
            // SAFETY: the caller's promise.
            unsafe { self.pack_converted(&right.block(0..depth, 0..whole), target, stride) };
        } else {
            let together = if right.is_column_major() { depth } else { 4 * PACKED_TOGETHER };
            for rows in pieces(depth, together) {
                for cols in pieces(whole, width) {
                    let target = panel(cols.start).block(rows.clone(), 0..width);
                    // SAFETY: the block lies within `right`, and the panel within the target.
                    unsafe { self.copy(&right.block(rows.clone(), cols), &target) };
                }
            }
        }
        if whole < right.cols {
            let (source, last) = (right.block(0..depth, whole..right.cols), panel(whole));
            // SAFETY: these columns lie within `right`, and the target has their whole panel.
            unsafe {
                // Whatever the target held might be subnormal, which is slow to multiply.
                last.origin.write_bytes(0, depth * width * self.accumulator.size());
                self.copy(&source, &last.block(0..depth, 0..source.cols));
            }
        }
        Panels::at(target, stride, right.cols)
    }

    /// Packs whole panels of contiguous rows, by way of a stage. A row of one panel alone would be
    /// too short to convert quickly.
    #[inline(never)]
    unsafe fn pack_converted(self, right: &Matrix, target: *mut u8, stride: usize) {
        const ROW_BYTES: usize = 1024;
        let mut stage = MaybeUninit::<[[u64; ROW_BYTES / 8]; PACKED_TOGETHER]>::uninit();
        let (stage, width) = (stage.as_mut_ptr().cast(), self.panel_width());
        for rows in pieces(right.rows, PACKED_TOGETHER) {
            for cols in pieces(right.cols, ROW_BYTES / self.accumulator.size()) {
                let staged = Matrix::row_major(stage, self.accumulator, rows.len(), cols.len());
                let offset = cols.start / width * stride + self.plain().panel_bytes(rows.start);
                // SAFETY: the block lies within `right` and fits the stage, and the caller's
                // target has these rows of these panels.
                unsafe {
                    self.copy(&right.block(rows.clone(), cols), &staged);
                    with_simd!(self.isa, simd => pack_rows(simd, &staged, staged.cols, target.add(offset), stride));
                }
            }
        }
    }

    /// Decodes `depth` of some panels of half floats or blocks into plain ones.
    ///
    /// # Safety
    /// The panels must be readable. `target` must have room for as many, `stride` apart.
    pub unsafe fn widen(
        self,
        from: &Panels,
        depth: usize,
        target: *mut u8,
        stride: usize,
    ) -> Panels {
        let width = self.panel_width();
        for panel in 0..from.cols.div_ceil(width) {
            // SAFETY: the caller vouches for this panel and for its place in the target.
            unsafe {
                let (source, target) =
                    (from.origin.add(panel * from.stride), target.add(panel * stride));
                match self.encoding {
                    Encoding::Half(dtype) => {
                        convert(self.isa, dtype, source, DType::Float32, target, depth * width)
                    }
                    Encoding::Blocks(format) => {
                        widen_blocks(self.isa, format, source, depth, target.cast())
                    }
                    _ => unreachable!("other panels are read where they lie"),
                }
            }
        }
        Panels::at(target, stride, from.cols)
    }
}

/// Packs the first `cols` columns, a whole number of panels, from native rows.
#[inline(always)]
unsafe fn pack_rows<S: Simd>(_: S, right: &Matrix, cols: usize, target: *mut u8, stride: usize) {
    let (depth, size, width) = (right.rows, right.dtype.size(), PANEL_VECTORS * S::u8s::LEN);
    let (origin, down) = (right.origin, right.row_stride * size as isize);
    for first in (0..depth).step_by(PACKED_TOGETHER) {
        for panel in 0..cols * size / width {
            for row in first..depth.min(first + PACKED_TOGETHER) {
                // SAFETY: one row of one panel, within `right` and within the target.
                unsafe {
                    let source = origin.offset(row as isize * down).add(panel * width);
                    prefetch(source.wrapping_offset(down.wrapping_mul(PACKED_TOGETHER as isize)));
                    source.copy_to_nonoverlapping(target.add(panel * stride + row * width), width);
                }
            }
        }
    }
}
