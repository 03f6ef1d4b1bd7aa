//! From an op's rule and its operands to a job for the driver.

use std::array;
use std::borrow::Cow;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{Kernel, MAX_INPUTS, Rule};

use super::driver::{Computation, ElementwiseJob, JobInput, KernelCost};
use super::operand::{self, TensorOrScalar};
use crate::movement::apart_from;

/// Where a result goes.
#[derive(Clone, Copy)]
pub(super) enum Destination<'a> {
    New,
    Into(&'a Tensor),
}

/// A kernel, with the dtypes on both sides of it.
pub(super) struct KernelCall {
    pub kernel: Kernel,
    /// The dtype of NumPy's loop, to which scalars are rounded.
    pub working: DType,
    /// The dtype in which the kernel takes each operand. For half floats it is usually `float32`.
    pub reads: [DType; MAX_INPUTS],
    pub produces: DType,
    pub result: DType,
    pub cost: KernelCost,
}

impl KernelCall {
    /// A light kernel that reads and writes one dtype, for a result of the working dtype.
    pub(super) fn uniform(kernel: Kernel, working: DType, read_as: DType) -> Self {
        let reads = [read_as; MAX_INPUTS];
        Self { kernel, working, reads, produces: read_as, result: working, cost: KernelCost::Light }
    }

    /// Chooses among an op's kernels, or refuses the operands as NumPy does.
    pub(super) fn resolve(
        rule: Rule,
        kernel_for: impl Fn(DType) -> Option<Kernel>,
        operands: &[TensorOrScalar],
    ) -> Result<Self> {
        let working = operand::working_dtype(rule, operands);
        let Some((kernel, read_as)) =
            [working, working.widened()].into_iter().find_map(|it| Some((kernel_for(it)?, it)))
        else {
            let operands: Vec<String> = operands.iter().map(TensorOrScalar::to_string).collect();
            bail!("not defined on {working}, the dtype of {}", operands.join(" with "));
        };
        check_scalars(operands, working)?;
        Ok(Self {
            produces: rule.result_dtype(read_as),
            result: rule.result_dtype(working),
            cost: if rule == Rule::Float { KernelCost::Heavy } else { KernelCost::Light },
            ..Self::uniform(kernel, working, read_as)
        })
    }

    /// Broadcasts the operands and computes the result. All that can fail precedes the first write.
    ///
    /// # Safety
    /// The kernel must take so many operands, of the dtypes in `reads`, and write `produces`.
    pub(super) unsafe fn run(
        &self,
        ctx: &Context,
        operands: &[TensorOrScalar],
        to: Destination,
    ) -> Result<Tensor> {
        let shape = operand::common_shape(operands)?;
        if let Destination::Into(target) = to {
            target.write_ptr(ctx)?;
            let result = self.result;
            ensure!(*shape == *target.shape(), "a result of shape {shape:?} does not fit {target}");
            ensure!(
                result.casts_same_kind(target.dtype()),
                "a {result} result cannot be stored in {target}, which is of a lower kind"
            );
        }

        let mut tensors = [const { None }; MAX_INPUTS];
        let mut values = [[0; 2]; MAX_INPUTS];
        for (index, &operand) in operands.iter().enumerate() {
            match (operand, to) {
                (TensorOrScalar::Scalar(scalar), _) => {
                    values[index] = operand::encode_weak(scalar, self.working, self.reads[index]);
                }
                (TensorOrScalar::Tensor(tensor), Destination::New) => {
                    tensors[index] = Some(Cow::Borrowed(tensor));
                }
                (TensorOrScalar::Tensor(tensor), Destination::Into(target)) => {
                    tensors[index] = Some(apart_from(ctx, tensor, target)?);
                }
            }
        }
        let inputs: [JobInput; MAX_INPUTS] = array::from_fn(|index| match &tensors[index] {
            Some(tensor) => JobInput::tensor(tensor, self.reads[index]),
            None => JobInput::value(&values[index], self.reads[index]),
        });

        let Self { kernel, produces, cost, .. } = *self;
        let job = ElementwiseJob {
            work: Computation::Kernel(kernel),
            inputs: &inputs[..operands.len()],
            produces,
            cost,
        };
        // SAFETY: the caller vouches for the kernel. The operands broadcast to `shape`, which is
        // the target's, and those that it would clobber have been copied.
        unsafe {
            match to {
                Destination::New => job.collect(ctx, self.result, &shape),
                Destination::Into(target) => job.write(ctx, target).map(|()| target.clone()),
            }
        }
    }
}

/// Refuses an integer scalar that the working dtype cannot hold.
pub(super) fn check_scalars(operands: &[TensorOrScalar], working: DType) -> Result<()> {
    operands.iter().filter_map(|it| it.scalar()).try_for_each(|scalar| scalar.check_fits(working))
}
