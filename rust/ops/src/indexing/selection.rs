//! Advanced indexing. Index tensors are read once, checked, and reduced to one table of offsets.

use std::iter::zip;
use std::ops::Range;

use bytemuck::Pod;
use tensorscope_base::{
    Complex, DType, Element, Isa, Kind, Result, Scalar, bail, ensure, with_element, with_width,
};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};

use super::lookup::resolve;
use super::mask::Mask;
use super::slicing::{IndexTerm, slice_around_tensors};
use crate::elementwise::{self, BinaryOp};
use crate::run_reader::BLOCK;
use crate::{movement, transfer, views};

/// The elements that one task handles.
pub(super) const CHUNK: usize = 1 << 15;

/// From this length, a block is worth threads of its own, and too long to be one task.
const LONG_BLOCK: usize = 1 << 20;

/// What a scatter does with the element that is there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScatterMode {
    /// Overwrites it.
    Replace,
    /// Adds to it.
    Add,
}

/// The elements that an index picks: for each `outer` position and each offset, an `inner` block.
pub(super) struct IndexSelection {
    source: Tensor,
    outer: Layout,
    /// Row-major `int64`, and private to this selection.
    offsets: Tensor,
    inner: Layout,
    shape: Dims,
}

impl IndexSelection {
    pub fn new(ctx: &Context, x: &Tensor, terms: &[IndexTerm]) -> Result<Self> {
        let mut tensors = Vec::new();
        let (mut first_axis, mut groups, mut in_group) = (None, 0, false);
        let source = slice_around_tensors(x, terms, |term, axis_of_x, axis| {
            let is_advanced = matches!(term, IndexTerm::At(_) | IndexTerm::Tensor(_));
            groups += usize::from(is_advanced && !in_group);
            in_group = is_advanced;
            if is_advanced {
                first_axis.get_or_insert(axis);
            }
            if let IndexTerm::Tensor(tensor) = term {
                tensors.push((tensor, axis_of_x, axis..axis + term.axes_taken()));
            }
        })?;
        // NumPy puts the axes of the indices where they stood, or first if slices come between.
        let place = if groups == 1 { first_axis.unwrap_or(0) } else { 0 };
        let is_kept = |axis: &usize| !tensors.iter().any(|(_, _, taken)| taken.contains(axis));
        let axis = |axis: usize| (source.shape()[axis], source.strides()[axis]);
        let outer = Layout::from_axes((0..place).map(axis), source.offset());
        let inner = Layout::from_axes((place..source.rank()).filter(is_kept).map(axis), 0);

        let offsets = sum_offsets(ctx, &source, &tensors)?;
        let shape: Dims =
            outer.shape.iter().chain(offsets.shape()).chain(&inner.shape).copied().collect();
        shape::byte_size(x.dtype(), &shape)?;
        Ok(Self { source, outer, offsets, inner, shape })
    }

    /// Calls `visit(position, part)` for the blocks in `blocks`, which count in row-major order,
    /// a row of the outer axes at a time: each block of `part` starts at `position` plus its
    /// offset.
    fn for_each_row(&self, blocks: Range<usize>, mut visit: impl FnMut(usize, &[i64])) {
        let offsets = self.offsets.data::<i64>();
        let (mut skipped, mut left) = (blocks.start % offsets.len(), blocks.len());
        for position in self.outer.offsets_from(blocks.start / offsets.len()) {
            let part = &offsets[skipped..offsets.len().min(skipped + left)];
            visit(position, part);
            (skipped, left) = (0, left - part.len());
            if left == 0 {
                break;
            }
        }
    }

    pub fn gather(&self, ctx: &Context) -> Result<Tensor> {
        let mut result = ctx.uninit(self.source.dtype(), &self.shape)?;
        if self.inner.size() >= LONG_BLOCK && result.size() > 0 {
            self.copy_each_block(&ctx.for_temporaries(), &result)?;
        } else if result.size() > 0 {
            with_width!(result.dtype(), T => self.gather_into::<T>(ctx, result.fresh()))?;
        }
        Ok(result)
    }

    fn copy_each_block(&self, ctx: &Context, result: &Tensor) -> Result<()> {
        let mut target = Layout::row_major(&self.inner.shape);
        for position in self.outer.offsets() {
            for &offset in self.offsets.data::<i64>() {
                let offset = position.wrapping_add(offset as usize);
                let block = self.source.with_layout(Layout { offset, ..self.inner.clone() })?;
                movement::assign(ctx, &result.with_layout(target.clone())?, &block)?;
                target.offset += block.size();
            }
        }
        Ok(())
    }

    fn gather_into<T: Pod + Send + Sync>(&self, ctx: &Context, result: &mut [T]) -> Result<()> {
        let (data, block_len) = (self.source.data::<T>(), self.inner.size());
        let (runs, (run_len, stride)) = self.inner.split_last_run();
        ctx.for_each_chunk(result, CHUNK.next_multiple_of(block_len), |start, mut rest| {
            self.for_each_row(
                start / block_len..(start + rest.len()) / block_len,
                |position, offsets| {
                    let row = rest
                        .split_off_mut(..offsets.len() * block_len)
                        .expect("the chunk holds its blocks");
                    let starts =
                        offsets.iter().map(|&offset| position.wrapping_add(offset as usize));
                    if block_len == 1 {
                        row.iter_mut().zip(starts).for_each(|(slot, start)| *slot = data[start]);
                    } else if block_len == run_len && stride == 1 {
                        for (block, start) in row.chunks_exact_mut(run_len).zip(starts) {
                            block.copy_from_slice(&data[start..][..run_len]);
                        }
                    } else {
                        let firsts = starts.flat_map(|start| {
                            runs.offsets().map(move |run| start.wrapping_add(run))
                        });
                        for (run, first) in row.chunks_exact_mut(run_len).zip(firsts) {
                            let at = |step: usize| {
                                data[first.wrapping_add_signed(step as isize * stride)]
                            };
                            run.iter_mut().enumerate().for_each(|(step, slot)| *slot = at(step));
                        }
                    }
                },
            );
        })
    }

    /// One thread does it all, so that repeated positions give the same result on every run.
    pub fn scatter(&self, ctx: &Context, values: &Tensor, combine: ScatterMode) -> Result<()> {
        let dtype = self.source.dtype();
        let values = views::without_extra_axes(values, self.shape.len())?;
        values.layout().broadcast_to(&self.shape)?;
        let needs_copy = values.dtype() != dtype || values.may_overlap(&self.source);
        let values = if needs_copy { &movement::astype(ctx, &values, dtype)? } else { &*values };
        let values = values.broadcast_to(&self.shape)?;
        let storage = self.source.write_ptr(ctx)?.wrapping_sub(self.source.offset() * dtype.size());
        // One thread writes without checks, so this is the last one.
        ctx.check_stop()?;
        // SAFETY: `storage` is the source's, which is writable. The values have its dtype and the
        // selection's shape, and have been copied if they overlapped it.
        unsafe {
            match combine {
                _ if values.size() == 0 => {}
                ScatterMode::Replace => {
                    with_width!(dtype, T => {
                        let bits = values.reinterpret(T::DTYPE);
                        self.update::<T>(ctx.isa(), storage.cast(), &bits, |_, new| new)
                    })
                }
                ScatterMode::Add => {
                    with_element!(dtype, T => self.update::<T>(ctx.isa(), storage.cast(), &values, add))
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// `storage` must be where the source's storage starts, writable, and apart from `values`.
    unsafe fn update<T: Element>(
        &self,
        isa: Isa,
        storage: *mut T,
        values: &Tensor,
        combine: impl Fn(T, T) -> T,
    ) {
        let (runs, (run_len, stride)) = self.inner.split_last_run();
        let (capacity, mut values) = (self.source.capacity(), Values::new(isa, values));
        // SAFETY: each position is checked to be in the storage, which is writable and apart from
        // `values`.
        let update = |position: usize, value: T| unsafe {
            storage.add(position).write(combine(storage.add(position).read(), value));
        };
        self.for_each_row(0..self.outer.size() * self.offsets.size(), |position, mut offsets| {
            if self.inner.size() == 1 {
                while !offsets.is_empty() {
                    let values = values.next(offsets.len());
                    for (&offset, &value) in zip(offsets, values) {
                        let position = position.wrapping_add(offset as usize);
                        assert!(position < capacity);
                        update(position, value);
                    }
                    offsets = &offsets[values.len()..];
                }
            }
            for start in offsets.iter().map(|&offset| position.wrapping_add(offset as usize)) {
                for first in runs.offsets().map(|run| start.wrapping_add(run)) {
                    let at = |step: usize| first.wrapping_add_signed(step as isize * stride);
                    assert!(at(0).max(at(run_len - 1)) < capacity);
                    let mut done = 0;
                    while done < run_len {
                        let values = values.next(run_len - done);
                        match stride {
                            1 => zip(at(done).., values)
                                .for_each(|(position, &value)| update(position, value)),
                            _ => zip(done.., values)
                                .for_each(|(step, &value)| update(at(step), value)),
                        }
                        done += values.len();
                    }
                }
            }
        });
    }
}

/// A tensor's elements in row-major order, as contiguous runs.
struct Values<'a, T> {
    isa: Isa,
    tensor: &'a Tensor,
    stage: [T; BLOCK],
    /// The number of the next one.
    next: usize,
}

impl<'a, T: Element> Values<'a, T> {
    fn new(isa: Isa, tensor: &'a Tensor) -> Self {
        Self { isa, tensor, stage: [T::default(); BLOCK], next: 0 }
    }

    /// At least one more, and at most `most`.
    #[inline]
    fn next(&mut self, most: usize) -> &[T] {
        let start = self.next % BLOCK;
        if start == 0 {
            let len = BLOCK.min(self.tensor.size() - self.next);
            transfer::read(self.isa, self.tensor, self.next, &mut self.stage[..len]);
        }
        let len = most.min(BLOCK - start);
        self.next += len;
        &self.stage[start..start + len]
    }
}

/// NumPy's `add`: integers wrap, and booleans combine by `or`.
#[inline(always)]
fn add<T: Element>(left: T, right: T) -> T {
    T::from_scalar(match T::DTYPE.kind() {
        // The wider sum rounds to what the narrow one would be.
        Kind::Float => Scalar::Float(left.cast::<f64>() + right.cast::<f64>()),
        Kind::Complex => Scalar::Complex(left.cast::<Complex<f64>>() + right.cast()),
        _ => Scalar::Int(left.cast::<i64>().wrapping_add(right.cast())),
    })
}

/// The broadcast sum of each term's offsets. A term is its tensor, its first axis in the operand,
/// and its axes in `source`.
fn sum_offsets(
    ctx: &Context,
    source: &Tensor,
    terms: &[(&Tensor, usize, Range<usize>)],
) -> Result<Tensor> {
    let mut parts = Vec::new();
    let mut shape = Dims::new();
    for (tensor, axis, taken) in terms {
        let axes = Layout::from_axes(source.layout().axes().take(taken.end).skip(taken.start), 0);
        let part = match tensor.dtype() {
            DType::Bool => {
                let fits = *axes.shape == *tensor.shape();
                ensure!(
                    fits,
                    Index,
                    "the mask, {tensor}, does not match {:?} from axis {axis}",
                    axes.shape
                );
                Mask::new(ctx, tensor)?.offsets(ctx, &axes)?
            }
            dtype if dtype.is_integer() => movement::astype(ctx, tensor, DType::Int64)?,
            _ => bail!("an index must be integers or booleans, not {tensor}"),
        };
        shape = shape::broadcast(&shape, part.shape())?;
        parts.push(part);
    }
    let selects_nothing = shape.contains(&0);
    for (part, (tensor, axis, taken)) in parts.iter_mut().zip(terms) {
        // As in NumPy, positions that select nothing are not checked, unless they stand alone.
        if tensor.dtype() != DType::Bool && (!selects_nothing || tensor.rank() == 0) {
            to_offsets(
                ctx,
                part.fresh(),
                *axis,
                source.shape()[taken.start],
                source.strides()[taken.start],
            )?;
        }
    }
    if selects_nothing || terms.is_empty() {
        return ctx.zeros(DType::Int64, &shape);
    }
    // Adding the small ones first makes only the last sum full size.
    parts.sort_unstable_by_key(Tensor::size);
    let first = parts.remove(0);
    parts
        .into_iter()
        .try_fold(first, |sum, part| elementwise::binary(ctx, BinaryOp::Add, &sum, &part))
}

/// Checks positions along an axis and multiplies them by its stride.
fn to_offsets(
    ctx: &Context,
    positions: &mut [i64],
    axis: usize,
    len: usize,
    stride: isize,
) -> Result<()> {
    ctx.try_for_each_chunk(positions, CHUNK, |_, positions| {
        resolve(positions, axis, len)?;
        if stride != 1 {
            positions.iter_mut().for_each(|position| *position *= stride as i64);
        }
        Ok(())
    })
}
