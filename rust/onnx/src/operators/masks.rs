//! Operators that mark some positions, or keep those that are marked.

use tensorscope_base::{DType, Element, Result, bail, ensure};
use tensorscope_core::{Dims, shape};
use tensorscope_ops::elementwise::BinaryOp;

use super::indexing::NonZero;
use super::ranking::ArgExtreme;
use crate::framework::{Composite, Definition, Steps, Term, composed};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Compress", 9, 2..=2, |spec| composed(Compress { axis: spec.int("axis")? })),
    Definition::new("EyeLike", 9, 1..=1, |spec| {
        composed(EyeLike { diagonal: spec.int("k")?.unwrap_or(0), dtype: spec.dtype("dtype")? })
    }),
    Definition::new("Hardmax", 1, 1..=1, |spec| {
        let flattens = spec.opset() < 13;
        let axis = spec.int("axis")?.unwrap_or(if flattens { 1 } else { -1 });
        composed(Hardmax { axis, flattens })
    }),
    Definition::new("OneHot", 9, 3..=3, |spec| {
        composed(OneHot { axis: spec.int("axis")?.unwrap_or(-1) })
    }),
];

/// The slices of input 0 for which input 1 is true.
struct Compress {
    /// Without one, the input counts as flat.
    axis: Option<i64>,
}

impl Composite for Compress {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let ((x, axis), condition) = (along_or_flat(steps.take(0)?, self.axis)?, steps.take(1)?);
        let (flags, _) = along_or_flat(condition, None)?;
        // As in ONNX Runtime, flags beyond the end of the axis do not count.
        let len = flags.shape()[0].min(x.shape()[axis]);
        let (kept, _) = along_or_flat(flags.narrow(0, 0, len)?.then(&NonZero)?, None)?;
        steps.output(0, x.gather(axis as i64, kept)?)
    }
}

/// `x`, or its elements as a vector if there is no `axis`; and the axis to work along.
pub(super) fn along_or_flat<'s, 'a>(
    x: Term<'s, 'a>,
    axis: Option<i64>,
) -> Result<(Term<'s, 'a>, usize)> {
    let layout = x.layout();
    match axis {
        Some(axis) => Ok((x, shape::axis(axis, layout.shape.len())?)),
        None => Ok((x.reshape(&[layout.size()])?, 0)),
    }
}

/// A matrix in the shape of input 0, with ones on a diagonal.
struct EyeLike {
    diagonal: i64,
    dtype: Option<DType>,
}

impl Composite for EyeLike {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (model, diagonal) = (steps.input(0)?, self.diagonal);
        let (shape, dtype) = (model.shape(), self.dtype.unwrap_or(model.dtype()));
        let [_, columns] = shape[..] else { bail!("it needs a matrix, not shape {shape:?}") };
        let is_on = move |at| (at % columns) as i64 - (at / columns) as i64 == diagonal;
        steps.output(0, steps.tabulate(dtype, &shape, move |at| is_on(at).into())?)
    }
}

/// Whether each of `depth` positions along `axis` is the one in `indices`, whose length there is 1.
fn marks<'s, 'a>(
    steps: &'s Steps<'a>,
    indices: Term<'s, 'a>,
    axis: usize,
    depth: usize,
) -> Result<Term<'s, 'a>> {
    let mut shape = Dims::from_elem(1, indices.shape().len());
    shape[axis] = depth;
    indices.binary(BinaryOp::Equal, steps.tabulate(DType::Int64, &shape, |at| at as f64)?)
}

/// One for the first largest element along an axis, and zero for the others.
struct Hardmax {
    axis: i64,
    /// Whether all the later axes are taken with it, as they were before opset 13.
    flattens: bool,
}

impl Composite for Hardmax {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let mut x = steps.take(0)?;
        let (dtype, shape) = (x.dtype(), x.shape());
        let axis = shape::axis(self.axis, shape.len())?;
        if shape.contains(&0) {
            return steps.output(0, x);
        }
        if self.flattens {
            let mut rows = Dims::from_slice(&shape[..axis]);
            rows.push(shape[axis..].iter().product());
            x = x.reshape(&rows)?;
        }
        let depth = x.shape()[axis];
        let largest = x.then(&ArgExtreme::of_first_largest(axis as i64))?;
        steps.output(0, marks(steps, largest, axis, depth)?.cast(dtype)?.reshape(&shape)?)
    }
}

/// A new axis whose length is input 1. It has the second of the two values in input 2 at each index
/// of input 0, and the first elsewhere.
struct OneHot {
    axis: i64,
}

impl Composite for OneHot {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let depth = i64::from_scalar(steps.input(1)?.read(|it| it.scalar(0))?);
        ensure!(depth > 0, "the depth must be positive, not {depth}");
        let (indices, values) = (steps.take(0)?.cast(DType::Int64)?, steps.take(2)?);
        ensure!(*values.shape() == [2], "it needs two values, not shape {:?}", values.shape());
        let mut shape = indices.shape();
        let axis = shape::axis(self.axis, shape.len() + 1)?;
        shape.insert(axis, 1);
        let is_from_end = indices.clone().binary(BinaryOp::Less, 0.0)?;
        let indices = is_from_end.select(indices.clone().plus(depth as f64)?, indices)?;
        let is_on = marks(steps, indices.reshape(&shape)?, axis, depth as usize)?;
        steps.output(0, is_on.select(values.clone().narrow(0, 1, 1)?, values.narrow(0, 0, 1)?)?)
    }
}
