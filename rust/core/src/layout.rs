//! Where a tensor's elements lie in its storage.

use std::cmp::Reverse;
use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{Result, ensure};

use crate::shape::{Dims, INLINE_RANK, Strides};

/// A shape, strides and the offset of the first element, all counted in elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The length of each axis.
    pub shape: Dims,
    /// Zero on a broadcast axis and negative on a reversed one. Meaningless where the length is 1.
    pub strides: Strides,
    /// The position of the element whose indices are all zero.
    pub offset: usize,
}

impl Layout {
    /// The row-major layout of a shape whose size does not overflow.
    #[inline]
    pub fn row_major(shape: &[usize]) -> Self {
        let mut layout = Self { shape: Dims::new(), strides: Strides::new(), offset: 0 };
        // Pushing beats `memcpy` at the usual ranks.
        for &len in shape {
            layout.shape.push(len);
            layout.strides.push(1);
        }
        let mut step = 1;
        for (stride, &len) in zip(&mut layout.strides, shape).rev() {
            *stride = step;
            step *= len.max(1) as isize;
        }
        layout
    }

    /// A layout from its axes, each a length and a stride.
    pub fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>, offset: usize) -> Self {
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides, offset }
    }

    /// The length and stride of each axis.
    #[inline]
    pub fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        zip(self.shape.iter().copied(), self.strides.iter().copied())
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The bytes that a layout of this rank allocates.
    #[inline]
    pub fn overhead(&self) -> u64 {
        if self.shape.len() > INLINE_RANK { 32 * self.shape.len() as u64 } else { 0 }
    }

    /// Whether the elements are adjacent and in row-major order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        let (mut step, mut adjacent) = (1, true);
        for (len, stride) in self.axes().rev() {
            adjacent &= len == 1 || stride == step;
            step *= len as isize;
        }
        adjacent || step == 0
    }

    /// The number of elements, if the layout is inline, not empty, and has exactly the strides
    /// of [`Self::row_major`].
    #[inline(always)]
    pub(crate) fn plain_size(&self) -> Option<usize> {
        if self.shape.spilled() || self.strides.spilled() {
            return None;
        }
        let grow = |size: usize, (len, stride)| (stride == size as isize).then(|| size * len);
        self.axes().rev().try_fold(1, grow).filter(|&size| size > 0)
    }

    /// From the lowest position to just past the highest. Empty if there are no elements.
    pub fn span(&self) -> Range<isize> {
        if self.size() == 0 {
            return 0..0;
        }
        let mut span = self.offset as isize..self.offset as isize + 1;
        for (len, stride) in self.axes() {
            let reach = (len as isize - 1) * stride;
            *(if reach < 0 { &mut span.start } else { &mut span.end }) += reach;
        }
        span
    }

    /// The position of each element, in row-major order.
    pub fn offsets(&self) -> Offsets<'_> {
        self.offsets_from(0)
    }

    /// Like [`Self::offsets`], but starting at element number `first`.
    pub fn offsets_from(&self, first: usize) -> Offsets<'_> {
        let remaining = self.size().saturating_sub(first);
        let mut index = Dims::from_elem(0, self.shape.len());
        let (mut position, mut rest) =
            (self.offset as isize, if remaining > 0 { first } else { 0 });
        for (index, (len, stride)) in zip(&mut index, self.axes()).rev() {
            if rest > 0 {
                (*index, rest) = (rest % len, rest / len);
                position += *index as isize * stride;
            }
        }
        Offsets { layout: self, index, position, remaining }
    }

    /// The dense layout of a `shape` of this rank, whose axes lie in memory in the order of these.
    pub fn in_same_order(&self, shape: &[usize]) -> Self {
        let mut order: Dims = (0..shape.len()).collect();
        // An axis of length 1 says nothing, so it stays outermost.
        order.sort_unstable_by_key(|&axis| {
            (self.shape[axis] == 1, self.strides[axis].unsigned_abs(), Reverse(axis))
        });
        let (mut layout, mut step) = (Self::row_major(shape), 1);
        for axis in order {
            layout.strides[axis] = step;
            step *= shape[axis].max(1) as isize;
        }
        layout
    }

    /// Splits off the longest evenly spaced run that the last axes make. Returns where the runs
    /// start, and the length and stride of each.
    pub fn split_last_run(&self) -> (Self, (usize, isize)) {
        let mut axes = self.axes().filter(|&(len, _)| len != 1).rev().peekable();
        let (mut run_len, stride) = axes.next().unwrap_or((1, 1));
        while let Some((len, _)) = axes.next_if(|&(_, step)| step == stride * run_len as isize) {
            run_len *= len;
        }
        (Self::from_axes(axes.rev(), self.offset), (run_len, stride))
    }

    /// The same elements, with axis `axes[i]` in place `i`. `axes` must be a permutation.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        Self::from_axes(
            axes.iter().map(|&axis| (self.shape[axis], self.strides[axis])),
            self.offset,
        )
    }

    /// `len` elements of an axis, from `start` in steps of `step`. They must all exist.
    pub fn stepped(mut self, axis: usize, start: usize, len: usize, step: isize) -> Self {
        if len > 0 && self.size() > 0 {
            self.offset = self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
        }
        self.shape[axis] = len;
        if len > 1 {
            self.strides[axis] *= step;
        }
        self
    }

    /// Repeats the elements to fill `shape`, by NumPy's rule.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let mut pairs = zip(self.shape.iter().rev(), shape.iter().rev());
        let fits =
            shape.len() >= self.shape.len() && pairs.all(|(&from, &to)| from == to || from == 1);
        ensure!(fits, "cannot broadcast {:?} to {shape:?}", self.shape);
        let mut strides = Strides::from_elem(0, shape.len());
        for (stride, (len, own)) in zip(strides.iter_mut().rev(), self.axes().rev()) {
            *stride = if len == 1 { 0 } else { own };
        }
        Ok(Self { shape: shape.into(), strides, offset: self.offset })
    }

    /// The same elements in the same order under a `shape` of equal size, if strides can say that.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut result = Self { offset: self.offset, ..Self::row_major(shape) };
        if self.is_contiguous() {
            return Some(result);
        }
        // From the back, each new axis takes its share of a run of evenly spaced elements.
        let mut old = self.axes().filter(|&(len, _)| len != 1).rev();
        let (mut run, mut step) = (1, 1);
        for (&len, stride) in zip(shape, &mut result.strides).rev() {
            while run % len != 0 {
                let (old_len, old_stride) = old.next()?;
                if run == 1 {
                    step = old_stride;
                } else if old_stride != step * run as isize {
                    return None;
                }
                run *= old_len;
            }
            *stride = step;
            (run, step) = (run / len, step * len as isize);
        }
        Some(result)
    }
}

/// The positions of a layout's elements, in row-major order.
#[derive(Clone)]
pub struct Offsets<'a> {
    layout: &'a Layout,
    index: Dims,
    position: isize,
    remaining: usize,
}

impl Iterator for Offsets<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.remaining = self.remaining.checked_sub(1)?;
        let current = self.position as usize;
        for (index, (len, stride)) in zip(&mut self.index, self.layout.axes()).rev() {
            if *index + 1 < len {
                *index += 1;
                self.position += stride;
                break;
            }
            self.position -= *index as isize * stride;
            *index = 0;
        }
        Some(current)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Offsets<'_> {}

#[cfg(test)]
mod tests {
    use tensorscope_base::testing::Seeded;

    use crate::testing::random_layout;

    #[test]
    fn a_reshaped_layout_visits_the_same_positions() {
        let (mut random, mut views) = (Seeded(1), 0);
        for _ in 0..5000 {
            let factors: Vec<usize> = (0..4).map(|_| 1 + random.below(4)).collect();
            let mut group = || {
                let mut shape = vec![1];
                for &factor in &factors {
                    match random.below(2) {
                        0 => shape.push(factor),
                        _ => *shape.last_mut().unwrap() *= factor,
                    }
                }
                shape
            };
            let (from, to) = (group(), group());
            let layout = random_layout(&from, &mut random);
            if let Some(reshaped) = layout.reshaped(&to) {
                assert!(reshaped.offsets().eq(layout.offsets()), "{layout:?} to {to:?}");
                views += 1;
            }
        }
        assert!(views > 1000, "only {views} reshapes were views");
    }

    #[test]
    fn offsets_can_start_anywhere() {
        let layout = random_layout(&[3, 1, 4, 2], &mut Seeded(2));
        for first in 0..26 {
            assert!(layout.offsets_from(first).eq(layout.offsets().skip(first)));
        }
    }
}
