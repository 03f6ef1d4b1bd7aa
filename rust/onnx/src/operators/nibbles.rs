//! Constants of 4-bit integers, which have no dtype.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Dims, Tensor};

use super::quantized::BitFields;
use crate::framework::{NodeCall, NodePlan, Operator};

/// The most elements that loading may widen for good, as a zero point's are.
const FOLDED_LEN: usize = 4096;

/// A constant that stays at two elements a byte, and gives them as `int8` or `uint8`. A pass may
/// hand the bytes to an operator that reads them as they are.
#[derive(Clone)]
pub struct Nibbles {
    /// A `uint8` vector of the elements in row-major order, the first in the low bits.
    pub bytes: Tensor,
    /// Their shape.
    pub shape: Dims,
    /// Whether they are `int4`, and not `uint4`.
    pub is_signed: bool,
}

impl Nibbles {
    /// The elements.
    pub fn fields(&self) -> BitFields<'_> {
        BitFields::new(self.bytes.data(), 4, self.is_signed)
    }

    fn dtype(&self) -> DType {
        if self.is_signed { DType::Int8 } else { DType::UInt8 }
    }
}

impl Operator for Nibbles {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        const CHUNK: usize = 1 << 16;
        let (mut widened, fields) = (ctx.uninit(self.dtype(), &self.shape)?, self.fields());
        let sign = if self.is_signed { 8 } else { 0 };
        ctx.for_each_chunk(widened.fresh_bytes(), CHUNK, |start, chunk| {
            for (element, index) in chunk.iter_mut().zip(start..) {
                *element = fields.get(index).wrapping_sub(sign);
            }
        })?;
        call.output(widened)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if self.bytes.size() > FOLDED_LEN / 2 {
            plan.require_run();
        }
        plan.output(self.dtype(), &self.shape)
    }
}
