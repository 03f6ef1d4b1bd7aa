//! Distances between all pairs of two sets of points, for `CDist` and for radial kernels.

use std::ops::{AddAssign, Mul, Sub};

use tensorscope_base::{DType, Element, Progress, Result, bail, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::UnaryOp;

use crate::elements::elements;
use crate::framework::{Composite, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, composed};

struct CDist {
    takes_root: bool,
}

pub fn cdist(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    composed(CDist {
        takes_root: spec.choice("metric", &[("sqeuclidean", false), ("euclidean", true)])?,
    })
}

impl Composite for CDist {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let squares =
            steps.apply(&SquaredDistances, [steps.input(0)?, steps.input(1)?.permute(&[1, 0])?])?;
        steps.output(0, if self.takes_root { squares.unary(UnaryOp::Sqrt)? } else { squares })
    }
}

/// From each row of input 0 to each column of input 1. It sums squared differences, as a product
/// of matrices would lose the distances between near points to cancellation.
pub struct SquaredDistances;

impl SquaredDistances {
    /// The sums that stay in the first-level cache while all features pass over them.
    const STRIP: usize = 1024;

    /// The rows, the features and the columns.
    fn sides(inputs: &dyn Inputs) -> Result<[usize; 3]> {
        let (dtype, other) = (inputs.dtype(0)?, inputs.dtype(1)?);
        let fits = dtype == other && matches!(dtype, DType::Float32 | DType::Float64);
        ensure!(fits, "its points must all be float32 or all float64, not {dtype} and {other}");
        match (inputs.shape(0)?, inputs.shape(1)?) {
            (&[rows, features], &[needed, columns]) if features == needed => {
                Ok([rows, features, columns])
            }
            (shape, others) => {
                bail!("it needs rows of {} features, not the shape {shape:?}", others[0])
            }
        }
    }

    fn compute<T>(ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor>
    where
        T: Element + AddAssign + Sub<Output = T> + Mul<Output = T>,
    {
        let [rows, features, columns] = Self::sides(inputs)?;
        let (points, others) = (elements::<T>(inputs.input(0)?), elements::<T>(inputs.input(1)?));
        let mut result = ctx.uninit(T::DTYPE, &[rows, columns])?;
        let rows_per_task = Progress::STEP.div_ceil(others.len().max(columns).max(1));
        ctx.try_for_each_chunk(result.fresh::<T>(), rows_per_task * columns, |start, chunk| {
            let progress = ctx.progress();
            for (row, sums) in (start / columns..).zip(chunk.chunks_mut(columns)) {
                let point = &points[row * features..][..features];
                for (first, sums) in (0..).step_by(Self::STRIP).zip(sums.chunks_mut(Self::STRIP)) {
                    progress.advance(sums.len() * (features + 1))?;
                    sums.fill(T::default());
                    for (&own, line) in point.iter().zip(others.chunks(columns)) {
                        for (sum, &other) in sums.iter_mut().zip(&line[first..]) {
                            *sum += (own - other) * (own - other);
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(result)
    }
}

impl Operator for SquaredDistances {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(match call.dtype(0)? {
            DType::Float64 => Self::compute::<f64>(ctx, call)?,
            _ => Self::compute::<f32>(ctx, call)?,
        })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let [rows, features, columns] = Self::sides(plan)?;
        plan.terms(features);
        plan.output(plan.dtype(0)?, &[rows, columns])
    }
}
