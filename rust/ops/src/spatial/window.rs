//! How a window slides along one axis.

use std::ops::Range;

use tensorscope_base::{Result, ensure};
use tensorscope_kernels::spatial::line::InputSpan;

/// The most that a stride, a dilation or a padding may be.
const LARGEST_SETTING: i64 = i32::MAX as i64;
/// The most that a padded axis or a dilated window may span, so that sums of a few cannot overflow.
const LONGEST: i128 = 1 << 60;

/// What lies beyond the ends of an axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Padding {
    /// So many elements before it, and after it.
    Explicit([i64; 2]),
    /// Enough that the output is the input's length over the stride, rounded up. In a transposed
    /// convolution it is their product.
    Same(Surplus),
    /// In a transposed convolution, what gives the output this length.
    ToLength(i64, Surplus),
}

/// The end that gets more of an odd amount of padding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surplus {
    /// The end with the lowest indices.
    Before,
    /// The other.
    After,
}

impl Surplus {
    fn split(self, total: i128) -> [i128; 2] {
        let half = total.div_euclid(2);
        if self == Self::After { [half, total - half] } else { [total - half, half] }
    }
}

/// How a window moves along one axis, as a caller gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sliding {
    /// The distance from one window to the next.
    pub stride: i64,
    /// The distance from one of a window's taps to the next.
    pub dilation: i64,
    /// What lies beyond the ends.
    pub padding: Padding,
    /// In a transposed convolution, elements added to the end of the output.
    pub output_padding: i64,
    /// In pooling, whether a last window may overhang the padding.
    pub ceil: bool,
}

impl Default for Sliding {
    fn default() -> Self {
        let padding = Padding::Explicit([0, 0]);
        Self { stride: 1, dilation: 1, padding, output_padding: 0, ceil: false }
    }
}

/// A [`Sliding`] that has been checked against the lengths of an axis and a window.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlidingWindow {
    pub input: usize,
    pub output: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Before and after the input; in a transposed convolution, what is cut from the output.
    pub padding: [isize; 2],
}

impl SlidingWindow {
    /// The window that leaves an axis as it is.
    pub fn identity(len: usize) -> Self {
        Self { input: len, output: len, taps: 1, stride: 1, dilation: 1, padding: [0, 0] }
    }

    /// The inputs under the window of an output, and how many of its taps a mean counts.
    pub fn reach(&self, index: usize, counts_padding: bool) -> InputSpan {
        let [before, after] = self.padding;
        let start = (index * self.stride) as isize - before;
        let real = inside(start, self.dilation, self.taps, self.input);
        let padded = inside(
            start + before,
            self.dilation,
            self.taps,
            self.input + (before + after) as usize,
        );
        let first = if real.is_empty() { 0 } else { start + (real.start * self.dilation) as isize };
        let divisor = if counts_padding { padded.len() } else { real.len() } as f64;
        InputSpan { first: first as usize, count: real.len(), divisor }
    }
}

impl Sliding {
    /// The windows of `taps` over axis number `axis`, of length `len`.
    pub(super) fn over(self, axis: usize, len: usize, taps: usize) -> Result<SlidingWindow> {
        let (span, stride, input) = (self.span(taps)?, i128::from(self.stride), len as i128);
        let padding = match self.padding {
            Padding::Explicit(ends) => ends.map(i128::from),
            Padding::Same(surplus) | Padding::ToLength(_, surplus) => {
                surplus.split(((input - 1).div_euclid(stride) * stride + span - input).max(0))
            }
        };
        let padded = input + padding[0] + padding[1];
        ensure!(padded <= LONGEST, "axis {axis} is too long: {padded} with its padding");
        let room = padded - span + if self.ceil { stride - 1 } else { 0 };
        ensure!(
            room >= 0,
            "axis {axis} has length {padded} with its padding, but the window spans {span}"
        );
        let mut output = room / stride + 1;
        // Rounding up must not add a window that starts beyond the input.
        if self.ceil && (output - 1) * stride >= input + padding[0] {
            output -= 1;
        }
        Ok(self.window([len, output as usize, taps], padding))
    }

    /// The windows of a transposed convolution, which slide over its output.
    pub(super) fn under(self, axis: usize, len: usize, taps: usize) -> Result<SlidingWindow> {
        let (span, stride, extra) =
            (self.span(taps)?, i128::from(self.stride), self.output_padding);
        ensure!(
            (0..self.stride.max(self.dilation)).contains(&extra),
            "output padding must be from 0 to below the stride {stride} or the dilation {}, not {extra}",
            self.dilation
        );
        let full = (len as i128 - 1) * stride + span + i128::from(extra);
        // An output that is too long for the input grows at its end.
        let cut = |total: i128, surplus: Surplus| {
            if total < 0 { [0, total] } else { surplus.split(total) }
        };
        let padding = match self.padding {
            Padding::Explicit(ends) => ends.map(i128::from),
            Padding::Same(surplus) => cut(full - len as i128 * stride, surplus),
            Padding::ToLength(length, surplus) => cut(full - i128::from(length), surplus),
        };
        let output = full - padding[0] - padding[1];
        ensure!(
            len > 0 && (1..=LONGEST).contains(&output) && full <= LONGEST,
            "axis {axis} of length {len} would give an output of length {output}"
        );
        Ok(self.window([len, output as usize, taps], padding))
    }

    /// Checks the settings, and returns the length that a window covers.
    fn span(self, taps: usize) -> Result<i128> {
        let [before, after] =
            if let Padding::Explicit(ends) = self.padding { ends } else { [0, 0] };
        let settings = [("stride", self.stride, 1), ("dilation", self.dilation, 1)];
        for (name, value, least) in
            settings.into_iter().chain([before, after].map(|it| ("padding", it, 0)))
        {
            ensure!(
                (least..=LARGEST_SETTING).contains(&value),
                "the {name} must be from {least} to {LARGEST_SETTING}, not {value}"
            );
        }
        ensure!(taps > 0, "the window is empty");
        let span = (taps as i128 - 1) * i128::from(self.dilation) + 1;
        ensure!(span <= LONGEST, "the window is too long: it spans {span}");
        Ok(span)
    }

    fn window(self, [input, output, taps]: [usize; 3], padding: [i128; 2]) -> SlidingWindow {
        let (stride, dilation) = (self.stride as usize, self.dilation as usize);
        SlidingWindow {
            input,
            output,
            taps,
            stride,
            dilation,
            padding: padding.map(|end| end as isize),
        }
    }
}

/// The indices in `0..count` for which `start + index * step` lies in `0..len`.
pub(super) fn inside(start: isize, step: usize, count: usize, len: usize) -> Range<usize> {
    let below = |bound: isize| ((bound - start).max(0) as usize).div_ceil(step).min(count);
    below(0)..below(len as isize)
}
