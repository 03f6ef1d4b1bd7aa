//! Brings a block's inputs into the form that the kernels read: padded, of the stage's dtype,
//! and with each pixel's channels adjacent. Inputs that have that form are read where they lie.

use std::array;
use std::ops::Range;
use std::slice;

use tensorscope_base::{DType, Progress, Result};
use tensorscope_core::Tensor;
use tensorscope_kernels::gemm::Matrix;
use tensorscope_kernels::spatial::line::interleave;

use super::filter::FilterShape;
use super::geometry::{AXES, ConvolutionAxis, Extent, PixelBlock, unravel, volume};
use crate::spatial::window::inside;

/// Where the kernels find a block's inputs. Steps count elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Windows {
    /// The first tap of the first output.
    pub origin: *const u8,
    /// From one output's window to the next.
    pub output_steps: [isize; AXES],
    /// From one tap to the next.
    pub tap_steps: [isize; AXES],
}

/// The strides of `[batch, channels, spatial...]` along the [`AXES`].
pub(super) fn pixel_strides(tensor: &Tensor) -> [isize; AXES] {
    let (mut strides, spatial) = ([0; AXES], &tensor.strides()[2..]);
    strides[0] = tensor.strides()[0];
    strides[AXES - spatial.len()..].copy_from_slice(spatial);
    strides
}

/// The bytes of a stage for blocks of `extent`, with room for the last pixel to be read to a whole
/// number of panels.
pub(super) fn stage_bytes(
    filter: &FilterShape,
    axes: &[ConvolutionAxis; AXES],
    extent: Extent,
    channels: usize,
) -> usize {
    let pixels = volume(axes.iter().zip(extent).map(|(axis, len)| axis.staged_len(len)));
    let len = pixels.saturating_mul(channels).saturating_add(filter.gemm.panel_width());
    len.saturating_mul(filter.stage_dtype().size())
}

/// The inputs of one block, in some channels.
#[derive(Clone)]
pub(super) struct BlockInputs<'a> {
    pub x: &'a Tensor,
    /// What padding repeats, unless it is zeros: one float, or those channels of a pixel of bytes.
    pub padding: Option<&'a [u8]>,
    pub filter: &'a FilterShape,
    pub axes: &'a [ConvolutionAxis; AXES],
    pub block: PixelBlock,
    pub channels: Range<usize>,
    /// Whether the kernels will read on to a whole number of panels.
    pub whole_panels: bool,
}

impl BlockInputs<'_> {
    /// Where the inputs are: in place, or in `stage` once they have been [copied](Self::copy).
    pub fn windows(&self, stage: &[u8]) -> Windows {
        if self.is_in_place() {
            let strides = pixel_strides(self.x);
            let start: isize = (0..AXES).map(|axis| self.start(axis) * strides[axis]).sum();
            // A step that is never taken may be too long to compute.
            let steps = |of: fn(&ConvolutionAxis) -> usize| {
                array::from_fn(|axis| (of(&self.axes[axis]) as isize).wrapping_mul(strides[axis]))
            };
            return Windows {
                origin: self.first_channel().shifted(start).origin,
                output_steps: steps(|axis| axis.stride),
                tap_steps: steps(|axis| axis.dilation),
            };
        }
        let strides = self.staged_strides();
        let steps: [_; AXES] = array::from_fn(|index| {
            let axis = &self.axes[index];
            let steps = if self.is_span(index) {
                [axis.stride, axis.dilation]
            } else {
                [1, self.block.extent[index]]
            };
            steps.map(|step| (step as isize).wrapping_mul(strides[index]))
        });
        Windows {
            origin: stage.as_ptr(),
            output_steps: steps.map(|it| it[0]),
            tap_steps: steps.map(|it| it[1]),
        }
    }

    /// The outputs that touch no padding, if they are most of the block and are read in place.
    pub fn inner_block(&self) -> Option<PixelBlock> {
        let mut block = self.block;
        for (index, axis) in self.axes.iter().enumerate() {
            let starts = axis.input.checked_sub(axis.span(1))? + 1;
            let inner = inside(self.start(index), axis.stride, block.extent[index], starts);
            (block.first[index], block.extent[index]) =
                (block.first[index] + inner.start, inner.len());
        }
        let is_most = 2 * volume(block.extent) > volume(self.block.extent);
        (is_most && Self { block, ..self.clone() }.is_in_place()).then_some(block)
    }

    /// Fills `stage`, unless the inputs are read in place.
    ///
    /// # Safety
    /// The channels, and the inputs of the axes, must exist in `x`.
    pub unsafe fn copy(&self, stage: &mut [u8], progress: &Progress) -> Result<()> {
        let (lengths, depth) = (self.staged_lengths(), self.channels.len());
        if self.is_in_place() || volume(lengths) * depth == 0 {
            return Ok(());
        }
        let size = self.filter.stage_dtype().size();
        let (source_strides, strides) = (pixel_strides(self.x), self.staged_strides());
        let (last, row_bytes) = (AXES - 1, strides[AXES - 2] as usize * size);
        let rows = [lengths[0], lengths[1], lengths[2], 1];
        let (stage, rest) = stage.split_at_mut(volume(rows) * row_bytes);
        if self.whole_panels {
            // The kernels read on past the last pixel. They discard those lanes, but may not read
            // memory that was never written.
            rest[..self.filter.gemm.panel_width() * size].fill(0);
        }
        // A span is one run of pixels. Otherwise each tap has a run.
        let (run, step) = match self.is_span(last) {
            true => (lengths[last], 1),
            false => (self.block.extent[last], self.axes[last].stride),
        };
        for (number, row) in stage.chunks_exact_mut(row_bytes).enumerate() {
            let index = unravel(number, rows);
            let start = (0..last).try_fold(0, |sum, axis| {
                let input = self.input_at(axis, index[axis]);
                (0..self.axes[axis].input as isize)
                    .contains(&input)
                    .then(|| sum + input * source_strides[axis])
            });
            let pixel_bytes = row_bytes / lengths[last];
            for (tap, target) in row.chunks_exact_mut(run * pixel_bytes).enumerate() {
                progress.advance(run * depth)?;
                let first = self.input_at(last, tap * run);
                let real = inside(
                    first,
                    step,
                    if start.is_some() { run } else { 0 },
                    self.axes[last].input,
                );
                self.pad(&mut target[..real.start * pixel_bytes]);
                self.pad(&mut target[real.end * pixel_bytes..]);
                if let (Some(start), false) = (start, real.is_empty()) {
                    let column = first + (real.start * step) as isize;
                    let from = Matrix {
                        rows: real.len(),
                        row_stride: if real.len() > 1 {
                            step as isize * source_strides[last]
                        } else {
                            0
                        },
                        ..self.first_channel().shifted(start + column * source_strides[last])
                    };
                    let to = &mut target[real.start * pixel_bytes..real.end * pixel_bytes];
                    // SAFETY: these pixels lie inside the input.
                    unsafe { self.copy_pixels(&from, to) };
                }
            }
        }
        Ok(())
    }

    fn pad(&self, pixels: &mut [u8]) {
        match self.padding {
            None => pixels.fill(0),
            Some(&[a, b, c, d]) => pixels.as_chunks_mut().0.fill([a, b, c, d]),
            Some(pixel) => {
                pixels.chunks_exact_mut(pixel.len()).for_each(|it| it.copy_from_slice(pixel))
            }
        }
    }

    /// # Safety
    /// `from` must be readable, and fill `to` exactly in the stage's dtype.
    unsafe fn copy_pixels(&self, from: &Matrix, to: &mut [u8]) {
        let (gemm, dtype) = (self.filter.gemm, self.filter.stage_dtype());
        let are_singles = from.dtype == DType::Float32 && dtype == DType::Float32;
        // SAFETY: the caller's promise.
        unsafe {
            // A general transposition is slow for so few channels.
            if are_singles && (from.cols, from.row_stride) == (3, 1) {
                let plane = |channel| from.shifted(channel * from.col_stride).origin.cast();
                let planes =
                    [0, 1, 2].map(|channel| slice::from_raw_parts(plane(channel), from.rows));
                interleave(gemm.isa(), planes, bytemuck::cast_slice_mut(to));
            } else {
                gemm.copy(from, &Matrix::row_major(to.as_mut_ptr(), dtype, from.rows, from.cols));
            }
        }
    }

    fn is_in_place(&self) -> bool {
        let is_inside = |(index, axis): (usize, &ConvolutionAxis)| {
            let start = self.start(index);
            start >= 0 && start as usize + axis.span(self.block.extent[index]) <= axis.input
        };
        self.x.dtype() == self.filter.stage_dtype()
            && self.first_channel().has_contiguous_rows()
            && self.axes.iter().enumerate().all(is_inside)
            && (!self.whole_panels
                || self.channels.len().is_multiple_of(self.filter.gemm.panel_width()))
    }

    /// The channels of the input's first pixel, as a row.
    fn first_channel(&self) -> Matrix {
        let (x, col_stride) = (self.x, self.x.strides()[1]);
        let row = Matrix::row_major(x.as_ptr().cast_mut(), x.dtype(), 1, self.channels.len());
        Matrix { col_stride, ..row }.shifted(self.channels.start as isize * col_stride)
    }

    /// The input under the first tap of the block's first output.
    fn start(&self, axis: usize) -> isize {
        self.axes[axis].start + (self.block.first[axis] * self.axes[axis].stride) as isize
    }

    fn is_span(&self, axis: usize) -> bool {
        let outputs = self.block.extent[axis];
        self.axes[axis].staged_len(outputs) == self.axes[axis].span(outputs)
    }

    /// The input at a position of the stage.
    fn input_at(&self, axis: usize, position: usize) -> isize {
        let (ConvolutionAxis { stride, dilation, .. }, outputs) =
            (self.axes[axis], self.block.extent[axis]);
        let distance = match self.is_span(axis) {
            true => position,
            false => position / outputs * dilation + position % outputs * stride,
        };
        self.start(axis) + distance as isize
    }

    fn staged_lengths(&self) -> Extent {
        array::from_fn(|axis| self.axes[axis].staged_len(self.block.extent[axis]))
    }

    fn staged_strides(&self) -> [isize; AXES] {
        let lengths = self.staged_lengths();
        array::from_fn(|axis| {
            (volume(lengths[axis + 1..].iter().copied()) * self.channels.len()) as isize
        })
    }
}
