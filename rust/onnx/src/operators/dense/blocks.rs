//! The weight of a [`LinearOperator`] in blocks of 4 or 8 bits, as ONNX Runtime's `MatMulNBits`
//! stores it.

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::product::{BlockFormat, PackedWeight, StoredBlocks, WeightShape};

use super::LinearOperator;
use crate::framework::{Constants, Inputs, NodeCall};

const ZERO_POINTS: usize = LinearOperator::ZERO_POINTS[1];
const SCALES: usize = LinearOperator::SCALES[1];

/// What the weight is.
#[derive(Clone, Copy, PartialEq)]
pub struct BlockWeight {
    /// `[outputs, inputs]`.
    pub sides: [usize; 2],
    /// The size of its blocks.
    pub format: BlockFormat,
    /// Whether the rows that it multiplies are rounded to blocks of 8 bits.
    pub quantizes_inputs: bool,
}

/// All that decides a packed weight beside its values.
struct PackingKey(BlockWeight, Tensor, Option<Tensor>);

impl PartialEq for PackingKey {
    fn eq(&self, other: &Self) -> bool {
        let is_same =
            |a: &Tensor, b: &Tensor| a.dtype() == b.dtype() && a.as_bytes() == b.as_bytes();
        // The format says whether there are zero points.
        self.0 == other.0
            && is_same(&self.1, &other.1)
            && self.2.iter().zip(&other.2).all(|(a, b)| is_same(a, b))
    }
}

impl BlockWeight {
    pub(super) fn shape(&self, ctx: &Context) -> WeightShape {
        WeightShape::of_blocks(ctx.isa(), self.format, self.quantizes_inputs, self.sides)
    }

    pub(super) fn pack_inputs(&self, ctx: &Context, call: &NodeCall) -> Result<PackedWeight> {
        let (values, scales) = (call.input(LinearOperator::WEIGHT)?, call.input(SCALES)?);
        self.pack(ctx, StoredBlocks { values, scales, zero_points: call.optional(ZERO_POINTS)? })
    }

    /// Packs the weight, if all its parts are constants.
    pub(super) fn pack_constants(
        &self,
        ctx: &Context,
        constants: &mut Constants,
    ) -> Result<Option<PackedWeight>> {
        if !constants.are_known(&[LinearOperator::WEIGHT, SCALES, ZERO_POINTS]) {
            return Ok(None);
        }
        let (scales, zero_points) =
            (constants.take(SCALES).expect("it is needed"), constants.take(ZERO_POINTS));
        constants.pack(
            ctx,
            LinearOperator::WEIGHT,
            PackingKey(*self, scales.clone(), zero_points.clone()),
            |values| {
                self.pack(
                    ctx,
                    StoredBlocks { values, scales: &scales, zero_points: zero_points.as_ref() },
                )
            },
        )
    }

    fn pack(&self, ctx: &Context, stored: StoredBlocks) -> Result<PackedWeight> {
        PackedWeight::of_blocks(ctx, stored, self.format, self.quantizes_inputs, self.sides)
    }
}
