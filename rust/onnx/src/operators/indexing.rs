//! Operators that read at the positions in a tensor, or find such positions.

use tensorscope_base::{DType, Progress, Result, bail, ensure, with_width};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::{indexing, movement, views};

use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Gather", 1, 2..=2, |spec| built(Gather { axis: axis(spec)? })),
    Definition::new("GatherElements", 11, 2..=2, |spec| {
        built(AddressedGather(Addressing::Elements { axis: axis(spec)? }))
    }),
    Definition::new("GatherND", 11, 2..=2, |spec| {
        built(AddressedGather(Addressing::Tuples {
            batch_axes: spec.int("batch_dims")?.unwrap_or(0),
        }))
    }),
    Definition::new("NonZero", 9, 1..=1, |_| built(NonZero)),
];

pub(super) fn axis(spec: &Spec) -> Result<i64> {
    Ok(spec.int("axis")?.unwrap_or(0))
}

fn check_indices(inputs: &dyn Inputs) -> Result<()> {
    let dtype = inputs.dtype(1)?;
    let fits = matches!(dtype, DType::Int32 | DType::Int64);
    ensure!(fits, "the indices must be int32 or int64, not {dtype}");
    Ok(())
}

/// The parts of input 0 at the positions in input 1. One position of rank 0 gives a view.
pub struct Gather {
    /// The axis that the positions are along.
    pub axis: i64,
}

impl Operator for Gather {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        check_indices(call)?;
        let (x, indices) = (call.input(0)?, call.input(1)?);
        if indices.rank() > 0 {
            return call.output(indexing::take(ctx, x, indices, self.axis)?);
        }
        let axis = shape::axis(self.axis, x.rank())?;
        call.output(views::pick(x, axis, shape::index(call.int(1)?, axis, x.shape()[axis])?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (mut layout, indices) = (plan.layout(0)?.clone(), Dims::from_slice(plan.shape(1)?));
        let axis = shape::axis(self.axis, layout.shape.len())?;
        layout.shape.remove(axis);
        layout.strides.remove(axis);
        if indices.is_empty() {
            return plan.view(0, layout);
        }
        layout.shape.insert_from_slice(axis, &indices);
        if !indexing::is_lookup(plan.shape(0)?.len(), plan.dtype(1)?) {
            plan.temporary(DType::Int64, &indices)?;
        }
        plan.output(plan.dtype(0)?, &layout.shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// How the indices in input 1 point into input 0.
#[derive(Clone, Copy)]
pub(super) enum Addressing {
    /// Each index is one coordinate of an element, and its own place gives the others.
    Elements { axis: i64 },
    /// Each row of indices is the leading coordinates of a block, after those of the batch.
    Tuples { batch_axes: i64 },
}

impl Addressing {
    /// The shape of all that is pointed at.
    pub(super) fn shape(self, inputs: &dyn Inputs) -> Result<Dims> {
        check_indices(inputs)?;
        let (data, indices) = (inputs.shape(0)?, inputs.shape(1)?);
        let shape = match self {
            Self::Elements { axis } => {
                let axis = shape::axis(axis, data.len())?;
                let is_within = |it: usize| it == axis || indices[it] <= data[it];
                (data.len() == indices.len() && (0..data.len()).all(is_within))
                    .then(|| indices.into())
            }
            Self::Tuples { batch_axes } => indices.split_last().and_then(|(&depth, rows)| {
                let batch = rows.get(..batch_axes as usize)?;
                let block = data.strip_prefix(batch)?.get(depth..)?;
                Some(rows.iter().chain(block).copied().collect())
            }),
        };
        let Some(shape) = shape else { bail!("indices of shape {indices:?} do not suit {data:?}") };
        Ok(shape)
    }

    /// Calls `visit` in order with the start and length of each block that is pointed at, or of
    /// each step of a long one. The shapes have been checked, and there is something to point at.
    pub(super) fn visit(
        self,
        progress: &Progress,
        data: &[usize],
        indices: &Tensor,
        mut visit: impl FnMut(usize, usize),
    ) -> Result<()> {
        let strides = Layout::row_major(data).strides;
        let step = |at: usize, axis: usize| {
            let index = match indices.dtype() {
                DType::Int32 => indices.data::<i32>()[indices.offset() + at].into(),
                _ => indices.data::<i64>()[indices.offset() + at],
            };
            shape::index(index, axis, data[axis]).map(|index| index * strides[axis] as usize)
        };
        match self {
            Self::Elements { axis } => {
                let axis = shape::axis(axis, data.len())?;
                let mut line_starts =
                    Layout { shape: indices.shape().into(), strides: strides.clone(), offset: 0 };
                line_starts.strides[axis] = 0;
                for (at, line_start) in line_starts.offsets().enumerate() {
                    progress.advance(1)?;
                    visit(line_start + step(at, axis)?, 1);
                }
            }
            Self::Tuples { batch_axes } => {
                let (&depth, rows) = indices.shape().split_last().expect("the shape was checked");
                let (first, count) =
                    (batch_axes as usize, |it: &[usize]| it.iter().product::<usize>());
                let (per_batch, batch_len) = (count(&rows[first..]), count(&data[first..]));
                let block_len = count(&data[first + depth..]);
                for row in 0..count(rows) {
                    let steps = (0..depth).map(|it| step(row * depth + it, first + it));
                    let start = row / per_batch * batch_len + steps.sum::<Result<usize>>()?;
                    for part in progress.steps(block_len) {
                        let part = part?;
                        visit(start + part.start, part.len());
                    }
                }
            }
        }
        Ok(())
    }
}

/// `GatherElements` and `GatherND`.
struct AddressedGather(Addressing);

impl Operator for AddressedGather {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, indices, shape) = (call.input(0)?, call.input(1)?, self.0.shape(call)?);
        if let Addressing::Elements { axis } = self.0 {
            return call.output(indexing::look_up_along(
                ctx,
                x,
                indices,
                shape::axis(axis, x.rank())?,
            )?);
        }
        let mut result = ctx.uninit(x.dtype(), &shape)?;
        if result.size() > 0 {
            with_width!(x.dtype(), T => {
                let (source, mut rest) = (&x.data::<T>()[x.offset()..], result.fresh::<T>());
                self.0.visit(&ctx.progress(), x.shape(), indices, |start, len| {
                    match rest.split_off_mut(..len).expect("the blocks fill the result") {
                        [element] => *element = source[start],
                        block => block.copy_from_slice(&source[start..][..len]),
                    }
                })?;
            });
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(0)?, &self.0.shape(plan)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        matches!(self.0, Addressing::Elements { .. })
    }
}

/// A row for each axis, of the coordinates of the elements that are not zero.
pub struct NonZero;

impl NonZero {
    /// A private copy, so that a racing write cannot change the count, and the count.
    fn flags(ctx: &Context, x: &Tensor) -> Result<(Tensor, usize)> {
        let mut flags = movement::astype(ctx, x, DType::Bool)?;
        if flags.rank() == 0 {
            // To ONNX Runtime, a scalar is a vector of one element.
            flags = flags.with_layout(Layout::row_major(&[1]))?;
        }
        let mut count = 0;
        for step in ctx.progress().steps(flags.size()) {
            count += flags.data::<u8>()[step?].iter().filter(|&&flag| flag != 0).count();
        }
        Ok((flags, count))
    }
}

impl Operator for NonZero {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (flags, count) = Self::flags(ctx, call.input(0)?)?;
        let mut result = ctx.uninit(DType::Int64, &[flags.rank(), count])?;
        let (coordinates, bytes, mut column) = (result.fresh::<i64>(), flags.data::<u8>(), 0);
        for step in ctx.progress().steps(bytes.len()) {
            for mut place in step?.filter(|&place| bytes[place] != 0) {
                for (axis, &len) in flags.shape().iter().enumerate().rev() {
                    (coordinates[axis * count + column], place) =
                        ((place % len) as i64, place / len);
                }
                column += 1;
            }
        }
        call.output(result)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (flags, count) = Self::flags(ctx, plan.input(0)?)?;
        plan.temporary(DType::Bool, flags.shape())?;
        plan.output(DType::Int64, &[flags.rank(), count])
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}
