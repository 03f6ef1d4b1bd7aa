//! The axes of a convolution, and the blocks into which its output is cut.

use std::array;

use crate::spatial::window::SlidingWindow;

/// The batch, whose window has one tap, and three spatial axes, of which the first may be idle.
pub(super) const AXES: usize = 4;

/// A count or an index for each axis.
pub(super) type Extent = [usize; AXES];

/// Which inputs and weights each output along one axis takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct ConvolutionAxis {
    pub input: usize,
    pub output: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The input under the first tap of the first output. It may lie outside.
    pub start: isize,
    /// The first tap's index in the filter, and the step to the next.
    pub filter: (usize, isize),
    /// The first output's index in the result, and the step to the next.
    pub result: (usize, usize),
}

impl ConvolutionAxis {
    pub fn new(window: &SlidingWindow) -> Self {
        let SlidingWindow { input, output, taps, stride, dilation, padding } = *window;
        let start = -padding[0];
        Self { input, output, taps, stride, dilation, start, filter: (0, 1), result: (0, 1) }
    }

    /// The outputs of a transposed convolution whose index is `phase` modulo the stride. The same
    /// taps reach all of them, so they are an ordinary convolution with those taps, reversed.
    pub fn phase(window: &SlidingWindow, phase: usize) -> Self {
        let SlidingWindow { stride, dilation, .. } = *window;
        let (widest, uncut) = (Self::widest_phase(window), phase as isize + window.padding[0]);
        let period = widest.filter.1.unsigned_abs();
        let distance = |tap: usize| uncut - (tap * dilation) as isize;
        let last =
            (0..window.taps).rev().take(period).find(|&tap| distance(tap) % stride as isize == 0);
        Self {
            output: (window.output - phase).div_ceil(stride),
            taps: last.map_or(0, |last| last / period + 1),
            start: last.map_or(0, |last| distance(last) / stride as isize),
            filter: (last.unwrap_or(0), widest.filter.1),
            result: (phase, stride),
            ..widest
        }
    }

    /// An axis with as many outputs and taps as any [phase](Self::phase) has.
    pub fn widest_phase(window: &SlidingWindow) -> Self {
        let (mut common, mut rest) = (window.stride, window.dilation);
        while rest > 0 {
            (common, rest) = (rest, common % rest);
        }
        let period = window.stride / common;
        Self {
            output: window.output.div_ceil(window.stride),
            taps: window.taps.div_ceil(period),
            stride: 1,
            dilation: window.dilation / common,
            filter: (0, -(period as isize)),
            ..Self::new(window)
        }
    }

    /// The inputs from the first that so many outputs read to the last.
    pub fn span(&self, outputs: usize) -> usize {
        (outputs - 1) * self.stride + self.taps.saturating_sub(1) * self.dilation + 1
    }

    /// The pixels that a copy of their inputs takes: the span, or each tap's inputs in turn if a
    /// stride or a dilation leaves much of the span unread.
    pub fn staged_len(&self, outputs: usize) -> usize {
        self.span(outputs).min(outputs.saturating_mul(self.taps))
    }
}

/// The product of some lengths, saturating.
pub(super) fn volume(lengths: impl IntoIterator<Item = usize>) -> usize {
    lengths.into_iter().fold(1, usize::saturating_mul)
}

/// The index along each axis of element number `number`, in row-major order.
pub(super) fn unravel(mut number: usize, extent: Extent) -> Extent {
    let mut index = [0; AXES];
    for axis in (0..AXES).rev() {
        (number, index[axis]) = (number / extent[axis], number % extent[axis]);
    }
    index
}

/// Calls `visit` for each index in row-major order, with its offsets by two sets of strides.
#[inline]
pub(super) fn walk(extent: Extent, strides: [[isize; AXES]; 2], mut visit: impl FnMut([isize; 2])) {
    for row in 0..volume(extent[..AXES - 1].iter().copied()) {
        let index = unravel(row, [extent[0], extent[1], extent[2], 1]);
        let start = strides.map(|strides| offset(index, strides));
        for column in 0..extent[AXES - 1] as isize {
            visit(array::from_fn(|set| start[set] + column * strides[set][AXES - 1]));
        }
    }
}

pub(super) fn offset(index: Extent, strides: [isize; AXES]) -> isize {
    index.into_iter().zip(strides).map(|(index, stride)| index as isize * stride).sum()
}

/// A box of output pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct PixelBlock {
    pub first: Extent,
    pub extent: Extent,
}

impl PixelBlock {
    /// Blocks that make up the rest of this one, beside one that lies within it.
    pub fn around(mut self, inner: Self) -> impl Iterator<Item = Self> {
        let sides = (0..AXES).flat_map(move |axis| {
            let (mut before, mut after) = (self, self);
            before.extent[axis] = inner.first[axis] - self.first[axis];
            after.first[axis] = inner.first[axis] + inner.extent[axis];
            after.extent[axis] -= before.extent[axis] + inner.extent[axis];
            (self.first[axis], self.extent[axis]) = (inner.first[axis], inner.extent[axis]);
            [before, after]
        });
        sides.filter(|side| !side.extent.contains(&0))
    }
}

/// The largest extent within `whole` that `fits` allows, or else one pixel. It fills the last axes
/// first, and cuts each into nearly equal pieces.
pub(super) fn largest_extent(whole: Extent, fits: impl Fn(Extent) -> bool) -> Extent {
    let mut extent = [1; AXES];
    for axis in (0..AXES).rev() {
        let (mut good, mut bad) = (1, whole[axis] + 1);
        while bad - good > 1 {
            extent[axis] = good.midpoint(bad);
            *(if fits(extent) { &mut good } else { &mut bad }) = extent[axis];
        }
        extent[axis] = whole[axis].div_ceil(whole[axis].div_ceil(good));
    }
    extent
}

/// Output pixels cut into blocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub whole: Extent,
    pub extent: Extent,
}

impl Grid {
    fn counts(&self) -> Extent {
        array::from_fn(|axis| self.whole[axis].div_ceil(self.extent[axis]))
    }

    pub fn len(&self) -> usize {
        volume(self.counts())
    }

    pub fn block(&self, number: usize) -> PixelBlock {
        let index = unravel(number, self.counts());
        let first: Extent = array::from_fn(|axis| index[axis] * self.extent[axis]);
        let extent = array::from_fn(|axis| self.extent[axis].min(self.whole[axis] - first[axis]));
        PixelBlock { first, extent }
    }
}
