//! `Unique`.

use tensorscope_base::{DType, Element, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, List, Scratch, Tensor};
use tensorscope_ops::order::sort_scalars;

use super::masks::along_or_flat;
use crate::elements::checked_elements;
use crate::framework::{
    Composite, Definition, Inputs, NodeCall, NodePlan, Operator, Steps, composed,
};

pub(super) const DEFINITIONS: &[Definition] = &[Definition::new("Unique", 11, 1..=1, |spec| {
    composed(Unique { axis: spec.int("axis")?, is_sorted: spec.flag("sorted", true)? })
})
.outputs(4)
.takes_anything()];

/// The distinct slices along an axis, and then the outputs of [`Occurrences`].
struct Unique {
    /// Without one, the input counts as flat.
    axis: Option<i64>,
    is_sorted: bool,
}

impl Composite for Unique {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        let of_strings = x.is_strings();
        let (x, axis) = along_or_flat(x, self.axis)?;
        let census = Occurrences { axis, is_sorted: self.is_sorted, of_strings };
        let found = steps.apply_for([true; 3], &census, [x.clone()])?;
        let found = found.map(|it| it.expect("it is wanted"));
        if steps.wants(0) {
            let slices = x.gather(axis as i64, found[0].clone())?;
            steps.output(0, if of_strings { slices.marked_as_strings()? } else { slices })?;
        }
        (1..).zip(found).try_for_each(|(index, output)| steps.output(index, output))
    }
}

/// Where each distinct slice first occurs, which of them each slice is, and how often each occurs.
struct Occurrences {
    axis: usize,
    /// Whether they ascend. Otherwise they are in the order of their first occurrence.
    is_sorted: bool,
    of_strings: bool,
}

/// The slices, divided into classes of equal ones.
struct Classes {
    /// For each slice, the rank of its class.
    ranks: Scratch<usize>,
    count: usize,
}

/// A slice, with what orders it: its rank by the earlier elements, and then the next one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RankedSlice<K> {
    rank: usize,
    key: K,
    slice: usize,
}

impl Occurrences {
    /// Sorts by one element of the slices after another, until all differ or none is left.
    fn classify<K: Ord + Copy>(
        &self,
        ctx: &Context,
        shape: &[usize],
        key_at: &dyn Fn(usize) -> Result<K>,
    ) -> Result<Classes> {
        let (len, progress) = (shape[self.axis], ctx.progress());
        let [outer, inner] =
            [&shape[..self.axis], &shape[self.axis + 1..]].map(|it| it.iter().product::<usize>());
        let mut classes = Classes { ranks: ctx.zeroed_scratch(len)?, count: len.min(1) };
        let mut entries = List::with_capacity(ctx, len)?;
        for element in 0..outer * inner {
            if classes.count == len {
                break;
            }
            drop(entries.drain());
            for (slice, &rank) in classes.ranks.iter().enumerate() {
                progress.advance(1)?;
                let key = key_at((element / inner * len + slice) * inner + element % inner)?;
                entries.push(RankedSlice { rank, key, slice })?;
            }
            sort_scalars(&mut entries, &progress)?;
            classes.count = 0;
            for class in entries.chunk_by(|a, b| (a.rank, a.key) == (b.rank, b.key)) {
                progress.advance(class.len())?;
                class.iter().for_each(|entry| classes.ranks[entry.slice] = classes.count);
                classes.count += 1;
            }
        }
        Ok(classes)
    }

    fn classify_numbers(&self, ctx: &Context, x: &Tensor) -> Result<Classes> {
        let read: fn(&Tensor, usize) -> Scalar =
            with_element!(x.dtype(), T => |x, at| x.data::<T>()[x.offset() + at].to_scalar());
        self.classify(ctx, x.shape(), &|at| Ok(ascending(read(x, at))))
    }
}

/// A key in the order of the values. The two zeros share one, and every NaN has the last.
fn ascending(value: Scalar) -> u64 {
    const SIGN: u64 = 1 << 63;
    match value {
        Scalar::Float(value) if value.is_nan() => u64::MAX,
        Scalar::Float(value) if value < 0.0 => !value.to_bits(),
        Scalar::Float(value) => value.to_bits() | SIGN,
        Scalar::Int(value) => value as u64 ^ SIGN,
        other => u64::from_scalar(other),
    }
}

impl Operator for Occurrences {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let Classes { ranks, count } = if self.of_strings {
            let (ids, vocabulary) = (checked_elements::<i64>(x)?, call.vocabulary());
            self.classify(ctx, x.shape(), &|at| vocabulary.text(ids[at]))?
        } else {
            self.classify_numbers(ctx, x)?
        };
        let mut outputs = [
            ctx.uninit(DType::Int64, &[count])?,
            ctx.uninit(DType::Int64, &[ranks.len()])?,
            ctx.uninit(DType::Int64, &[count])?,
        ];
        let [firsts, inverse, counts] = outputs.each_mut().map(Tensor::fresh::<i64>);
        // For each rank, one more than its place in the outputs, once it has occurred.
        let (mut places, mut seen) = (ctx.zeroed_scratch::<usize>(count)?, 0);
        let progress = ctx.progress();
        for (slice, &rank) in ranks.iter().enumerate() {
            progress.advance(1)?;
            if places[rank] == 0 {
                let place = if self.is_sorted { rank } else { seen };
                (firsts[place], counts[place], places[rank]) = (slice as i64, 0, place + 1);
                seen += 1;
            }
            inverse[slice] = places[rank] as i64 - 1;
            counts[places[rank] - 1] += 1;
        }
        outputs.into_iter().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        ensure!(!self.of_strings, State, "its sizes depend on the strings in its input");
        let Classes { ranks, count } = self.classify_numbers(ctx, plan.input(0)?)?;
        let len = ranks.len();
        plan.scratch(size_of_val(&*ranks));
        // The entries are gone before the outputs are made.
        let outputs = (2 * count + len) * size_of::<i64>();
        plan.charge((len * size_of::<RankedSlice<u64>>()).saturating_sub(outputs) as u64);
        plan.scratch(count * size_of::<usize>());
        [count, len, count].into_iter().try_for_each(|len| plan.output(DType::Int64, &[len]))
    }
}
