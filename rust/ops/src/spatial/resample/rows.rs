//! Computes a resampling one piece of a row at a time.

use std::ops::Range;
use std::slice;

use smallvec::SmallVec;
use tensorscope_base::{Element, Isa, Progress, Result, with_width};
use tensorscope_core::{Context, Dims, Tensor};
use tensorscope_kernels::gemm::{Gemm, Matrix};
use tensorscope_kernels::spatial::line::{self, CombineTaps, LineFloat, Taps};

use super::ResampledAxis;
use crate::reduce::share;
use crate::spatial::layouts::axis_order;

/// The elements that a piece of a row aims at, in the input and in the output.
const PIECE: usize = 4096;
/// From this many taps in a piece, the op must be able to stop within the piece.
const LONG_PIECE: usize = 1 << 20;

/// What a row is, and how it is cut.
pub(super) struct Pieces {
    /// The last axis in memory that changes.
    along: usize,
    /// The last axis in memory, if it does not change. It makes the elements of a pixel.
    inner: Option<usize>,
    /// The other axes, in the order of memory.
    outer: Dims,
    pixel_len: usize,
    /// The most pixels of a piece in the input, and in the output.
    pixels: [usize; 2],
    is_long: bool,
}

impl Pieces {
    pub fn new(lines: &[ResampledAxis], channels_last: bool) -> Self {
        let mut outer = axis_order(lines.len(), channels_last);
        let inner = outer.last().copied().filter(|&axis| lines[axis].is_kept());
        let along = *outer.iter().rfind(|&&axis| !lines[axis].is_kept()).expect("an axis changes");
        outer.retain(|axis| *axis != along && Some(*axis) != inner);
        let pixel_len = inner.map_or(1, |axis| lines[axis].lengths()[0]);
        let ([input, output], (pace, span)) =
            (lines[along].lengths(), lines[along].pace_and_span());
        let outputs =
            (((PIECE / pixel_len).max(16) as f64 / pace.max(1.0)) as usize).clamp(1, output);
        // Each end of a piece may be rounded outwards.
        let inputs =
            (((outputs - 1) as f64 * pace) as usize).saturating_add(span).saturating_add(2);
        let is_long =
            span.min(input).saturating_mul(outputs).saturating_mul(pixel_len) >= LONG_PIECE;
        Self { along, inner, outer, pixel_len, pixels: [inputs.min(input), outputs], is_long }
    }

    /// The elements of a combined piece, of one that is being read, and of the output.
    fn lengths(&self) -> [usize; 3] {
        [self.pixels[0], self.pixels[0], self.pixels[1]]
            .map(|pixels| pixels.saturating_mul(self.pixel_len))
    }

    pub fn thread_scratch_len(&self) -> usize {
        self.lengths().into_iter().fold(0, usize::saturating_add)
    }

    /// Some pixels of the row of `tensor` that starts `offset` elements from its first.
    fn of(&self, tensor: &Tensor, offset: isize, pixels: Range<usize>) -> Matrix {
        let row_stride = tensor.strides()[self.along];
        let col_stride = self.inner.map_or(1, |axis| tensor.strides()[axis]);
        let row = Matrix::row_major(
            tensor.as_ptr().cast_mut(),
            tensor.dtype(),
            pixels.len(),
            self.pixel_len,
        );
        Matrix { row_stride, col_stride, ..row }
            .shifted(offset + pixels.start as isize * row_stride)
    }
}

/// The taps of one output row along an outer axis that changes.
struct Across<'a, T> {
    count: usize,
    /// From one input row to the next, in elements.
    step: isize,
    /// Empty unless the inputs are weighted.
    weights: &'a [T],
}

/// One piece of one output row.
struct RowPiece<'a, T> {
    /// Where the first input row and the output row start.
    offsets: [isize; 2],
    across: SmallVec<[Across<'a, T>; 2]>,
    divisor: f64,
    outputs: Range<usize>,
}

/// A resampling under way.
pub(super) struct RowResampler<'a, T> {
    isa: Isa,
    x: &'a Tensor,
    /// New, and so writable.
    out: &'a Tensor,
    tables: &'a [(usize, Taps<'a, T>)],
    pieces: Pieces,
    combine: Option<CombineTaps>,
}

impl<'a, T: LineFloat> RowResampler<'a, T> {
    pub fn new(
        ctx: &Context,
        [x, out]: [&'a Tensor; 2],
        tables: &'a [(usize, Taps<'a, T>)],
        pieces: Pieces,
        combine: Option<CombineTaps>,
    ) -> Self {
        Self { isa: ctx.isa(), x, out, tables, pieces, combine }
    }

    /// Computes share number `task` of `tasks`.
    ///
    /// # Safety
    /// The tables' reaches must lie inside the input, and no other thread may have this share.
    pub unsafe fn compute(
        &self,
        [task, tasks]: [usize; 2],
        thread_scratch: &mut [T],
        progress: &Progress,
    ) -> Result<()> {
        let Pieces { along, ref outer, pixels: [_, outputs], .. } = self.pieces;
        let (shape, all) = (self.out.shape(), self.table(along).expect("the axis changes"));
        let per_row = shape[along].div_ceil(outputs);
        let rows: usize = outer.iter().map(|&axis| shape[axis]).product();
        for number in share(rows * per_row, task, tasks) {
            let first = number % per_row * outputs;
            let piece = self.piece(number / per_row, first..shape[along].min(first + outputs));
            let reaches = &all.reaches[piece.outputs.clone()];
            let taps = Taps { reaches, weights: &all.weights[first * all.width..], ..*all };
            progress.advance(reaches.len())?;
            // SAFETY: the piece is in the caller's share, and the taps are from its tables.
            unsafe {
                match self.combine {
                    Some(combine) => {
                        self.combine(combine, &piece, taps, thread_scratch, progress)?
                    }
                    None => self.pick(&piece, taps, progress)?,
                }
            }
        }
        Ok(())
    }

    fn table(&self, axis: usize) -> Option<&'a Taps<'a, T>> {
        self.tables.iter().find(|table| table.0 == axis).map(|table| &table.1)
    }

    fn piece(&self, mut row: usize, outputs: Range<usize>) -> RowPiece<'a, T> {
        let mut piece =
            RowPiece { offsets: [0, 0], across: SmallVec::new(), divisor: 1.0, outputs };
        for &axis in self.pieces.outer.iter().rev() {
            let (len, stride) = (self.out.shape()[axis], self.x.strides()[axis]);
            let (index, mut first) = (row % len, row % len);
            row /= len;
            if let Some(table) = self.table(axis) {
                let reach = table.reaches[index];
                let step = stride.wrapping_mul(table.dilation as isize);
                let weights = &table.weights[index * table.width..][..table.width];
                piece.across.push(Across { count: reach.count, step, weights });
                piece.divisor *= reach.divisor;
                first = reach.first;
            }
            piece.offsets[0] += first as isize * stride;
            piece.offsets[1] += index as isize * self.out.strides()[axis];
        }
        piece
    }

    /// Copies the one input of each output, bit for bit.
    ///
    /// # Safety
    /// The piece must be this thread's, and it and the taps must reach only inside the input.
    unsafe fn pick(&self, piece: &RowPiece<T>, taps: Taps<T>, progress: &Progress) -> Result<()> {
        let source = self.pieces.of(self.x, piece.offsets[0], 0..1);
        let target = self.pieces.of(self.out, piece.offsets[1], piece.outputs.clone());
        let gemm = Gemm::new(self.isa, T::DTYPE);
        with_width!(source.dtype, W => for (index, reach) in (0..).zip(taps.reaches) {
            let from = source.shifted(reach.first as isize * source.row_stride);
            let to = Matrix { rows: 1, ..target.shifted(index * target.row_stride) };
            // SAFETY: each reach starts inside the input, and the piece is this task's alone.
            unsafe {
                match from.cols {
                    1 => *to.origin.cast::<W>() = *from.origin.cast::<W>(),
                    _ => gemm.copy_in_steps(&from, &to, progress)?,
                }
            }
        });
        Ok(())
    }

    /// # Safety
    /// As for [`Self::pick`].
    unsafe fn combine(
        &self,
        combine: CombineTaps,
        piece: &RowPiece<T>,
        taps: Taps<T>,
        thread_scratch: &mut [T],
        progress: &Progress,
    ) -> Result<()> {
        let inputs = span(taps);
        let [totals_len, stage_len, _] = self.pieces.lengths();
        let (totals, rest) = thread_scratch.split_at_mut(totals_len);
        let (stage, results) = rest.split_at_mut(stage_len);
        let pixel_len = self.pieces.pixel_len;
        let totals = &mut totals[..inputs.len() * pixel_len];
        let row = if piece.across.is_empty() {
            // SAFETY: the piece's one row is in the input, and so is all that the taps span.
            unsafe { self.read(piece.offsets[0], inputs.clone(), stage, progress) }?
        } else {
            for step in progress.steps(totals.len()) {
                totals[step?].fill(combine.identity());
            }
            each_row(&piece.across, piece.offsets[0], 1.0.cast(), &mut |offset, weight| {
                // SAFETY: each of the piece's rows is in the input, and so is all that the taps
                // span.
                let row = unsafe { self.read(offset, inputs.clone(), stage, progress) }?;
                for step in progress.steps(totals.len()) {
                    let step = step?;
                    line::merge(self.isa, combine, &mut totals[step.clone()], &row[step], weight);
                }
                // A window that lies in the padding has rows, but nothing in them.
                progress.advance(1)
            })?;
            totals
        };
        let target = self.pieces.of(self.out, piece.offsets[1], piece.outputs.clone());
        let (len, is_direct) =
            (target.rows * pixel_len, target.dtype == T::DTYPE && target.is_dense());
        let results = match is_direct {
            // SAFETY: the piece is this task's alone, and these are its elements.
            true => unsafe { slice::from_raw_parts_mut(target.origin.cast(), len) },
            false => &mut results[..len],
        };
        let resample = if self.pieces.is_long {
            line::resample::<T, true>
        } else {
            line::resample::<T, false>
        };
        resample(
            self.isa,
            (combine, piece.divisor),
            taps,
            (row, inputs.start),
            pixel_len,
            results,
            progress,
        )?;
        progress.advance(len)?;
        if combine == CombineTaps::Weighted && target.dtype.is_integer() {
            for step in progress.steps(len) {
                results[step?]
                    .iter_mut()
                    .for_each(|value| *value = value.cast::<f64>().round_ties_even().cast());
            }
        }
        if !is_direct {
            let results =
                Matrix::row_major(results.as_mut_ptr().cast(), T::DTYPE, target.rows, pixel_len);
            // SAFETY: the results fill the piece, which is this task's alone.
            unsafe { Gemm::new(self.isa, T::DTYPE).copy_in_steps(&results, &target, progress) }?;
        }
        Ok(())
    }

    /// Some pixels of an input row: where they lie, or converted into `stage`.
    ///
    /// # Safety
    /// They must lie inside the input.
    unsafe fn read<'s>(
        &'s self,
        offset: isize,
        pixels: Range<usize>,
        stage: &'s mut [T],
        progress: &Progress,
    ) -> Result<&'s [T]> {
        let source = self.pieces.of(self.x, offset, pixels);
        let stage = &mut stage[..source.rows * source.cols];
        // SAFETY: the pixels lie inside the input, and the stage has just been cut to their size.
        unsafe {
            if source.dtype == T::DTYPE && source.is_dense() {
                return Ok(slice::from_raw_parts(source.origin.cast(), stage.len()));
            }
            let target =
                Matrix::row_major(stage.as_mut_ptr().cast(), T::DTYPE, source.rows, source.cols);
            Gemm::new(self.isa, T::DTYPE).copy_in_steps(&source, &target, progress)?;
        }
        Ok(stage)
    }
}

/// The inputs from the first that some outputs read to the last.
fn span<T>(taps: Taps<T>) -> Range<usize> {
    let reaches = taps.reaches.iter().filter(|reach| reach.count > 0);
    let spans =
        reaches.map(|reach| reach.first..reach.first + (reach.count - 1) * taps.dilation + 1);
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
}

/// Calls `visit` with the offset and the weight of each input row.
fn each_row<T: LineFloat>(
    across: &[Across<T>],
    offset: isize,
    weight: T,
    visit: &mut dyn FnMut(isize, T) -> Result<()>,
) -> Result<()> {
    let Some((axis, rest)) = across.split_last() else { return visit(offset, weight) };
    for tap in 0..axis.count {
        let weight = axis.weights.get(tap).map_or(weight, |&factor| weight * factor);
        each_row(rest, offset + tap as isize * axis.step, weight, visit)?;
    }
    Ok(())
}
