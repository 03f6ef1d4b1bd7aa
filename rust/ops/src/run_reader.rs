//! A tensor as contiguous runs of one type, whatever its dtype and strides.

use std::ops::Range;

use tensorscope_base::{Element, Isa, Result};
use tensorscope_core::{Layout, Tensor};
use tensorscope_kernels::gemm::pieces;

use crate::transfer;

/// The most elements that are converted at a time, on the stack.
pub const BLOCK: usize = 512;

/// Reads a tensor's elements by their row-major numbers, in place where it can.
#[derive(Clone, Copy)]
pub struct RunReader<'a, T> {
    isa: Isa,
    tensor: &'a Tensor,
    direct: Option<&'a [T]>,
}

impl<'a, T: Element> RunReader<'a, T> {
    pub fn new(isa: Isa, tensor: &'a Tensor) -> Self {
        let direct = if tensor.dtype() == T::DTYPE { tensor.as_slice() } else { None };
        Self { isa, tensor, direct }
    }

    /// Lends the elements in `range` piece by piece, each with its place within the range.
    #[inline]
    pub fn for_each(&self, range: Range<usize>, mut visit: impl FnMut(Range<usize>, &[T])) {
        match self.direct {
            Some(elements) => visit(0..range.len(), &elements[range]),
            None => self.for_each_staged(range, &mut visit),
        }
    }

    #[inline(never)]
    fn for_each_staged(&self, range: Range<usize>, visit: &mut dyn FnMut(Range<usize>, &[T])) {
        let mut stage = [T::default(); BLOCK];
        for piece in pieces(range.len(), BLOCK) {
            let stage = &mut stage[..piece.len()];
            transfer::read(self.isa, self.tensor, range.start + piece.start, stage);
            visit(piece, stage);
        }
    }
}

/// An operand that may be absent, and whose elements repeat to fill a larger tensor.
#[derive(Clone, Copy)]
pub struct Repeated<'a, T>(Option<(RunReader<'a, T>, usize)>);

impl<'a, T: Element> Repeated<'a, T> {
    pub fn new(isa: Isa, tensor: Option<&'a Tensor>) -> Self {
        Self(tensor.map(|tensor| (RunReader::new(isa, tensor), tensor.size())))
    }

    /// Like [`RunReader::for_each`] for two operands. `range` must lie within one repeat of each.
    #[inline]
    pub fn for_each_pair(
        [first, second]: &[Self; 2],
        range: Range<usize>,
        mut visit: impl FnMut(Range<usize>, Option<&[T]>, Option<&[T]>),
    ) {
        first.for_each(range.clone(), |outer, firsts| {
            second.for_each(
                range.start + outer.start..range.start + outer.end,
                |inner, seconds| {
                    let place = outer.start + inner.start..outer.start + inner.end;
                    visit(place, firsts.map(|firsts| &firsts[inner]), seconds);
                },
            );
        });
    }

    /// Like [`RunReader::for_each`]. `range` must lie within one repeat.
    #[inline]
    pub fn for_each(&self, range: Range<usize>, mut visit: impl FnMut(Range<usize>, Option<&[T]>)) {
        match &self.0 {
            None => visit(0..range.len(), None),
            Some((source, size)) => {
                let start = range.start % size;
                source.for_each(start..start + range.len(), |place, run| visit(place, Some(run)));
            }
        }
    }
}

/// A view of `tensor` that fills the last `axes` or more axes of `shape`, and repeats to fill all.
pub fn repeating(tensor: &Tensor, shape: &[usize], axes: usize) -> Result<Tensor> {
    let whole = tensor.broadcast_to(shape)?;
    let leading = whole.layout().axes().take(shape.len() - axes);
    let repeats = leading.take_while(|&(len, stride)| len <= 1 || stride == 0).count();
    if whole.size() == 0 {
        return Ok(whole);
    }
    let kept = whole.layout().axes().skip(repeats);
    whole.with_layout(Layout::from_axes(kept, whole.offset()))
}
