//! From a mask to the positions where it is true.

use std::iter::zip;

use bytemuck::Pod;
use tensorscope_base::{Bool, DType, Result, ensure, with_width};
use tensorscope_core::{Context, Layout, List, Scratch, SharedSlice, Tensor};
use tensorscope_kernels::movement::pack_flags;

use crate::run_reader::RunReader;

/// The elements that one task scans.
const CHUNK: usize = 1 << 16;

/// For each axis, the index along it of each element that is not zero, in row-major order.
pub fn nonzero(ctx: &Context, x: &Tensor) -> Result<List<Tensor>> {
    ensure!(x.rank() > 0, "{x} has no axes to give positions along");
    let mask = Mask::new(ctx, x)?;
    let along = |axis| {
        let axes = x.shape().iter().enumerate().map(|(it, &len)| (len, isize::from(it == axis)));
        mask.offsets(ctx, &Layout::from_axes(axes, 0))
    };
    List::collect(ctx, (0..x.rank()).map(along))
}

/// A private copy of a mask, as bits, so that a racing write cannot change the count once it is
/// taken. Its false stretches are passed over 64 at a time.
pub(super) struct Mask {
    words: Scratch<u64>,
    /// How many are true before each chunk, and then in all.
    before: Scratch<usize>,
}

impl Mask {
    pub fn new(ctx: &Context, x: &Tensor) -> Result<Self> {
        let mut words = ctx.scratch::<u64>(x.size().div_ceil(64))?;
        let mut before = ctx.zeroed_scratch(x.size().div_ceil(CHUNK) + 1)?;
        let (source, shared) = (RunReader::<Bool>::new(ctx.isa(), x), SharedSlice::new(&mut words));
        ctx.for_each_chunk(&mut before[1..], 1, |task, count| {
            let start = task * CHUNK;
            source.for_each(start..x.size().min(start + CHUNK), |place, flags| {
                // SAFETY: a source's pieces start at multiples of 64, so each has words of its own.
                let words = unsafe {
                    shared.slice((start + place.start) / 64..(start + place.end).div_ceil(64))
                };
                count[0] += pack_flags(ctx.isa(), bytemuck::cast_slice(flags), words);
            });
        })?;
        (1..before.len()).for_each(|task| before[task] += before[task - 1]);
        Ok(Self { words, before })
    }

    /// Where `layout`, which has the mask's shape, puts each true element, as an `int64` vector.
    pub fn offsets(&self, ctx: &Context, layout: &Layout) -> Result<Tensor> {
        let mut offsets = ctx.uninit(DType::Int64, &[self.count()])?;
        let (rows, (row_len, stride)) = layout.split_last_run();
        self.collect(ctx, offsets.fresh::<i64>(), |first| {
            // Where the row ends, and where element 0 would be if the row reached back to it.
            let (mut rows, mut end, mut origin) =
                (rows.offsets_from(first / row_len), first - first % row_len, 0);
            move |number: usize| {
                while number >= end {
                    let row = rows.next().expect("the element is in a row") as isize;
                    (origin, end) =
                        (row.wrapping_sub((end as isize).wrapping_mul(stride)), end + row_len);
                }
                origin.wrapping_add((number as isize).wrapping_mul(stride)) as i64
            }
        })?;
        Ok(offsets)
    }

    /// The elements of a row-major tensor of the mask's shape where that is true.
    pub fn compress(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let mut result = ctx.uninit(x.dtype(), &[self.count()])?;
        with_width!(x.dtype(), T => {
            let elements: &[T] = x.as_slice().expect("it is row-major");
            self.collect(ctx, result.fresh::<T>(), |_| move |number| elements[number])
        })?;
        Ok(result)
    }

    /// Sets those elements to the only one of `value`, which has their dtype.
    pub fn fill(&self, ctx: &Context, x: &Tensor, value: &Tensor) -> Result<()> {
        assert!(x.is_contiguous() && x.size().div_ceil(64) == self.words.len());
        let first = x.write_ptr(ctx)?.expose_provenance();
        with_width!(x.dtype(), T => ctx.begin_writes()?.run(self.before.len() - 1, |task| {
            let (value, elements) = (value.data::<T>()[value.offset()], std::ptr::with_exposed_provenance_mut::<T>(first));
            for (start, word) in self.words_of(task) {
                // SAFETY: each set bit is for an element of `x`, which only this task writes.
                let set = |bit: usize| unsafe { elements.add(start + bit).write(value) };
                if word == u64::MAX { (0..64).for_each(set) } else { set_bits(word).for_each(set) }
            }
            Ok(())
        }))
    }

    fn count(&self) -> usize {
        self.before[self.before.len() - 1]
    }

    /// The words of a chunk that are not zero, each after the number of its first element.
    fn words_of(&self, task: usize) -> impl Iterator<Item = (usize, u64)> {
        let words = self.words[task * CHUNK / 64..].iter().take(CHUNK / 64).copied();
        zip((task * CHUNK..).step_by(64), words).filter(|&(_, word)| word != 0)
    }

    /// Fills `results` with a value for each true element. `from` takes the number of a chunk's
    /// first element, and gives a function that is called with the true ones' numbers in order.
    fn collect<T: Pod + Send + Sync, F: FnMut(usize) -> T>(
        &self,
        ctx: &Context,
        results: &mut [T],
        from: impl Fn(usize) -> F + Sync,
    ) -> Result<()> {
        let results = SharedSlice::new(results);
        ctx.run(self.before.len() - 1, |task| {
            // SAFETY: each task has the range that its count was given.
            let mut rest = unsafe { results.slice(self.before[task]..self.before[task + 1]) };
            let mut value = from(task * CHUNK);
            for (start, word) in self.words_of(task) {
                let slots;
                (slots, rest) = rest.split_at_mut(word.count_ones() as usize);
                if word == u64::MAX {
                    zip(slots, start..).for_each(|(slot, number)| *slot = value(number));
                } else {
                    zip(slots, set_bits(word)).for_each(|(slot, bit)| *slot = value(start + bit));
                }
            }
            Ok(())
        })
    }
}

fn set_bits(word: u64) -> impl Iterator<Item = usize> {
    let words = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    words.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}
