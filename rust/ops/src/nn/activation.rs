//! Activation functions.

use bytemuck::cast_slice;
use tensorscope_base::{DType, Kind, Result, Scalar, bail};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::movement::{read_run, write_run};
use tensorscope_kernels::nn::{self as kernels, Run};

use super::{Activation, TASK_ELEMENTS, check_dtype, check_float, with_real};
use crate::elementwise::driver::{Computation, ElementwiseJob, JobInput, KernelCost};
use crate::elementwise::{BinaryOp, binary};
use crate::movement;
use crate::run_reader::BLOCK;

/// Applies a function to each element of a float tensor. ReLU also takes integers.
pub fn activate(ctx: &Context, function: Activation, x: &Tensor) -> Result<Tensor> {
    let dtype = x.dtype();
    if function == Activation::Relu && dtype.is_integer() {
        return binary(ctx, BinaryOp::Maximum, x, Scalar::Int(0));
    }
    check_float("input", x)?;
    let mut result = match x.is_contiguous() {
        true => ctx.uninit(dtype, x.shape())?,
        false => movement::copy(ctx, x)?,
    };
    write(ctx, function, x.as_bytes(), &mut result)?;
    Ok(result)
}

/// Overwrites a float tensor that alone has its storage, and covers all of it. If the op is
/// stopped, the tensor is left half done and must be dropped.
pub fn activate_in_place(ctx: &Context, function: Activation, x: &mut Tensor) -> Result<()> {
    assert!(x.dtype().is_float());
    write(ctx, function, None, x)
}

/// Fills `result` with the function of `input`, or of what it holds.
fn write(
    ctx: &Context,
    function: Activation,
    input: Option<&[u8]>,
    result: &mut Tensor,
) -> Result<()> {
    let (isa, dtype) = (ctx.isa(), result.dtype());
    if dtype == dtype.widened() {
        return with_real!(dtype, T => {
            ctx.for_each_chunk(result.fresh::<T>(), TASK_ELEMENTS, |start, chunk| {
                function.apply(isa, match input.map(cast_slice) {
                    Some(values) => Run::new(&values[start..][..chunk.len()], chunk),
                    None => Run::in_place(chunk),
                });
            })
        });
    }
    ctx.for_each_chunk(result.fresh::<u16>(), TASK_ELEMENTS, |start, chunk| {
        let mut stage = [0f32; BLOCK];
        for (block, at) in chunk.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
            let stage = &mut stage[..block.len()];
            let source =
                input.map(cast_slice).map_or(&*block, |values| &values[at..][..block.len()]);
            // SAFETY: `source` and `block` each hold as many half floats as the stage has elements.
            unsafe {
                read_run(isa, dtype, source.as_ptr().cast(), 1, stage);
                function.apply(isa, Run::in_place(stage));
                write_run(isa, stage, dtype, block.as_mut_ptr().cast(), 1);
            }
        }
    })
}

/// `x`, times `slope` where it is negative. `slope` broadcasts to `x`.
pub fn prelu(ctx: &Context, x: &Tensor, slope: &Tensor) -> Result<Tensor> {
    check_dtype("slope", slope, x.dtype())?;
    slope.layout().broadcast_to(x.shape())?;
    let working = match x.dtype().kind() {
        Kind::Unsigned => return movement::copy(ctx, x),
        Kind::Signed => DType::Int64,
        _ => x.dtype().widened(),
    };
    let Some(kernel) = kernels::prelu(working) else { bail!("the input, {x}, must be numbers") };
    let inputs = [x, slope].map(|it| JobInput::tensor(it, working));
    let job = ElementwiseJob {
        work: Computation::Kernel(kernel),
        inputs: &inputs,
        produces: working,
        cost: KernelCost::Light,
    };
    // SAFETY: the slope broadcasts to `x`, and the kernel takes two of `working` and writes it.
    unsafe { job.collect(ctx, x.dtype(), x.shape()) }
}
