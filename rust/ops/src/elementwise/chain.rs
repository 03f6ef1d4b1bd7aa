//! Several elementwise functions in one pass, with the values between them in the first-level
//! cache.

use std::array;
use std::mem::MaybeUninit;
use std::slice;

use smallvec::SmallVec;
use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{
    BinaryOp, InputPointers, Kernel, MAX_INPUTS, Rule, UnaryOp,
};
use tensorscope_kernels::nn::{Activation, Quantizer, Run};

use super::driver::{Computation, ElementwiseJob, JobInput, KernelCost};
use crate::movement::apart_from;

/// The floats on the stack that a chain's values share.
const ROOM: usize = 3072;

/// One value of a [`Chain`]. It refers to earlier ones by their numbers. All are `float32`, but for
/// the bytes of a quantiser.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each applies the function that it holds")]
pub enum ChainStep {
    /// The next of the chain's inputs, which has this dtype.
    Input(DType),
    Number(f32),
    Unary(UnaryOp, usize),
    Binary(BinaryOp, [usize; 2]),
    Activate(Activation, usize),
    Dequantize(Quantizer, usize),
    Quantize(Quantizer, usize),
}

impl ChainStep {
    /// Whether it takes several times as long as moving its operands would.
    pub fn is_heavy(self) -> bool {
        match self {
            Self::Unary(op, _) => op.rule() == Rule::Float,
            Self::Activate(function, _) => {
                !matches!(function, Activation::Relu | Activation::LeakyRelu(_))
            }
            Self::Quantize(..) => true,
            _ => false,
        }
    }

    fn dtype(self) -> DType {
        match self {
            Self::Input(dtype) => dtype,
            Self::Quantize(quantizer, _) => quantizer.dtype(),
            _ => DType::Float32,
        }
    }
}

/// A function of up to three tensors, which is its last step. Each step rounds as its own op does.
#[derive(Clone, Debug, Default)]
pub struct Chain(SmallVec<[ChainStep; Self::MOST_STEPS]>);

impl Chain {
    const MOST_STEPS: usize = 16;

    /// Adds a step and gives its number, unless there is no room or its dtypes do not suit.
    pub fn push(&mut self, step: ChainStep) -> Option<usize> {
        let is = |dtype, value: usize| self.0.get(value).is_some_and(|it| it.dtype() == dtype);
        let single = DType::Float32;
        let gives_singles = |rule: Rule| rule.result_dtype(rule.working_dtype(single)) == single;
        let suits = match step {
            ChainStep::Input(_) => self.inputs().count() < MAX_INPUTS,
            ChainStep::Number(_) => true,
            ChainStep::Unary(op, x) => {
                is(single, x) && gives_singles(op.rule()) && op.kernel(single).is_some()
            }
            ChainStep::Binary(op, [a, b]) => {
                is(single, a)
                    && is(single, b)
                    && gives_singles(op.rule())
                    && op.kernel(single).is_some()
            }
            ChainStep::Activate(_, x) | ChainStep::Quantize(_, x) => is(single, x),
            ChainStep::Dequantize(quantizer, x) => is(quantizer.dtype(), x),
        };
        (suits && self.0.len() < Self::MOST_STEPS).then(|| {
            self.0.push(step);
            self.0.len() - 1
        })
    }

    /// The steps so far.
    pub fn steps(&self) -> &[ChainStep] {
        &self.0
    }

    /// The dtype of each input.
    pub fn inputs(&self) -> impl Iterator<Item = DType> {
        self.0
            .iter()
            .filter_map(|step| if let ChainStep::Input(dtype) = step { Some(*dtype) } else { None })
    }

    /// The dtype of the result.
    pub fn dtype(&self) -> DType {
        self.0.last().map_or(DType::Float32, |step| step.dtype())
    }

    /// Fills `target` with the function of the inputs, which broadcast to it and may overlap it.
    pub fn write(&self, ctx: &Context, inputs: &[&Tensor], target: &Tensor) -> Result<()> {
        assert!(
            self.0
                .last()
                .is_some_and(|it| !matches!(it, ChainStep::Input(_) | ChainStep::Number(_)))
        );
        ensure!(
            self.inputs().eq(inputs.iter().map(|it| it.dtype())),
            "the inputs do not suit {self:?}"
        );
        let mut kept = SmallVec::<[_; MAX_INPUTS]>::new();
        for &input in inputs {
            input.layout().broadcast_to(target.shape())?;
            kept.push(apart_from(ctx, input, target)?);
        }
        let inputs: SmallVec<[_; MAX_INPUTS]> =
            kept.iter().map(|it| JobInput::tensor(it, it.dtype())).collect();
        let cost = if self.0.iter().any(|it| it.is_heavy()) {
            KernelCost::Heavy
        } else {
            KernelCost::Light
        };
        let job = ElementwiseJob {
            work: Computation::Chain(self),
            inputs: &inputs,
            produces: self.dtype(),
            cost,
        };
        // SAFETY: the inputs broadcast to the target, are not clobbered by it, and have the dtypes
        // that the chain takes.
        unsafe { job.write(ctx, target) }
    }

    /// Computes a contiguous run, a block at a time.
    ///
    /// # Safety
    /// As for a [`Kernel`] of the chain's dtypes.
    #[inline(never)]
    pub(super) unsafe fn run(&self, isa: Isa, inputs: &InputPointers, output: *mut u8, len: usize) {
        #[repr(align(64))]
        struct Room(MaybeUninit<[f32; ROOM]>);
        let (mut room, last) = (Room(MaybeUninit::uninit()), self.0.len() - 1);
        let block = ROOM / (last - self.inputs().count()).max(1) / 64 * 64;
        let (mut blocks, mut inputs) = ((0..).map(|it| it * block), inputs.iter());
        let start = room.0.as_mut_ptr().cast::<f32>();
        // Where each value is, and the bytes by which that moves on with each element.
        let mut places: [(*mut u8, usize); Self::MOST_STEPS] =
            array::from_fn(|number| match self.0.get(number) {
                Some(ChainStep::Input(dtype)) => {
                    (inputs.next().expect("there are few").cast_mut(), dtype.size())
                }
                Some(_) if number < last => {
                    (start.wrapping_add(blocks.next().expect("they do not end")).cast(), 0)
                }
                _ => (output, self.dtype().size()),
            });
        for first in (0..len).step_by(block) {
            let len = block.min(len - first);
            for (&step, &(to, _)) in self.0.iter().zip(&places) {
                let at = |value: usize| places[value].0.cast_const();
                // SAFETY: each value has `len` elements of the dtype that `push` checked, and was
                // written by an earlier step. Only the output can share a place, with an input.
                unsafe {
                    let floats = |value| slice::from_raw_parts(at(value).cast::<f32>(), len);
                    let results = || slice::from_raw_parts_mut(to.cast::<f32>(), len);
                    let kernel = |kernel: Option<Kernel>, [a, b]: [usize; 2]| {
                        kernel.expect("it was checked")(isa, &[at(a), at(b), at(b)], to, len);
                    };
                    match step {
                        ChainStep::Number(number) if first == 0 => results().fill(number),
                        ChainStep::Input(_) | ChainStep::Number(_) => {}
                        ChainStep::Unary(op, x) => kernel(op.kernel(DType::Float32), [x, x]),
                        ChainStep::Binary(op, operands) => {
                            kernel(op.kernel(DType::Float32), operands)
                        }
                        ChainStep::Activate(function, x) if at(x) == to => {
                            function.apply(isa, Run::in_place(results()))
                        }
                        ChainStep::Activate(function, x) => {
                            function.apply(isa, Run::new(floats(x), results()))
                        }
                        ChainStep::Dequantize(by, x) => {
                            by.dequantize(isa, slice::from_raw_parts(at(x), len), results())
                        }
                        ChainStep::Quantize(by, x) => {
                            by.quantize(isa, floats(x), slice::from_raw_parts_mut(to, len))
                        }
                    }
                }
            }
            for (place, width) in &mut places[..=last] {
                *place = place.wrapping_add(len * *width);
            }
        }
    }
}
