//! `MatMulNBits` in all its forms. A pass gives the usual ones to the engine, as a
//! `LinearOperator`.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::shape;
use tensorscope_ops::nn;

use super::BitFields;
use super::bands::{Banded, WeightEncoding, check_input};
use crate::elements::elements;
use crate::framework::{Composite, Inputs, NodeCall, Operator, Spec, Steps, composed};

/// The attributes. A weight is `(value - zero point) * scale`, by those of its block.
#[derive(Clone, Copy)]
pub struct NBits {
    /// `[outputs, inputs]`.
    pub sides: [usize; 2],
    /// Of a value.
    pub bits: usize,
    /// The values of a block, along the inputs.
    pub block_len: usize,
    /// Whether the input may be rounded to 8 bits.
    pub quantizes_inputs: bool,
}

/// The operator. Its first inputs are `x`, the values and the scales.
pub struct MatMulNBits(pub NBits);

pub fn matmul_n_bits(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let needed = |name| spec.int(name)?.ok_or_else(|| spec.lacks(name));
    let lengths = shape::from_signed(&[needed("N")?, needed("K")?, needed("block_size")?])?;
    let (bits, block_len) = (spec.int("bits")?.unwrap_or(4), lengths[2]);
    ensure!(matches!(bits, 2 | 4 | 8), "the bits must be 2, 4 or 8, not {bits}");
    let suits = block_len >= 16 && block_len.is_power_of_two();
    ensure!(suits, "the block size must be a power of two from 16 on, not {block_len}");
    ensure!(!spec.flag("weight_prepacked", false)?, "its weight has been packed for a GPU");
    // The other levels allow half floats, which are no quicker here than float32.
    let quantizes_inputs = spec.int("accuracy_level")? == Some(4);
    let sides = [lengths[0], lengths[1]];
    composed(MatMulNBits(NBits { sides, bits: bits as usize, block_len, quantizes_inputs }))
}

impl MatMulNBits {
    /// Floats, or else packed like the values, with each output starting a byte.
    pub const ZERO_POINTS: usize = 3;
    /// The block whose scale and zero point each input has, if not the one that it lies in.
    pub const GROUPS: usize = 4;
    /// What is added to the product.
    pub const BIAS: usize = 5;
}

impl Composite for MatMulNBits {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.input(0)?;
        let (dtype, shape) = (x.dtype(), nn::linear_shape(&x.shape(), &self.0.sides)?);
        ensure!(dtype.widened() == DType::Float32, "it cannot multiply {dtype}");
        let widened = |index| match steps.optional(index)? {
            Some(floats) if floats.dtype().is_float() => floats.cast(DType::Float32).map(Some),
            other => Ok(other),
        };
        // A weight with no values stands for a projection that is left out.
        let mut result = match steps.input(1)?.shape().contains(&0) {
            true => steps.full(Scalar::Int(0), DType::Float32, &shape)?,
            false => {
                let inputs = [widened(0)?, widened(1)?, widened(2)?, widened(3)?, widened(4)?];
                steps.apply(&Banded(self.0), inputs)?
            }
        };
        if let Some(bias) = widened(Self::BIAS)? {
            result = result.plus(bias.broadcast_to(&shape)?)?;
        }
        steps.output(0, result.cast(dtype)?)
    }
}

impl NBits {
    /// The blocks of each output.
    pub fn blocks(&self) -> usize {
        self.sides[1].div_ceil(self.block_len)
    }

    /// The bytes of each output's values.
    pub fn value_bytes(&self) -> usize {
        self.blocks().saturating_mul(self.block_len / (8 / self.bits))
    }

    /// The bytes of each output's packed zero points.
    pub fn zero_point_bytes(&self) -> usize {
        self.blocks().div_ceil(8 / self.bits)
    }
}

impl WeightEncoding for NBits {
    fn sides(&self) -> [usize; 2] {
        self.sides
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<()> {
        let [outputs, depth] = self.sides;
        let check =
            |index, dtype, each| check_input(inputs, index, dtype, outputs.saturating_mul(each));
        check(1, DType::UInt8, self.value_bytes())?;
        check(2, DType::Float32, self.blocks())?;
        match inputs.optional_operand(MatMulNBits::ZERO_POINTS)?.map(|it| it.dtype()) {
            Some(DType::Float32) => check(MatMulNBits::ZERO_POINTS, DType::Float32, self.blocks())?,
            Some(_) => check(MatMulNBits::ZERO_POINTS, DType::UInt8, self.zero_point_bytes())?,
            None => {}
        }
        let Some(groups) = inputs.optional_operand(MatMulNBits::GROUPS)? else { return Ok(()) };
        // They may be padded to whole blocks.
        check_input(inputs, MatMulNBits::GROUPS, DType::Int32, groups.layout().size().max(depth))
    }

    fn decoder<'a>(
        &'a self,
        call: &'a NodeCall,
    ) -> Result<impl Fn([usize; 2], &mut [f32]) -> Result<()> + Sync + 'a> {
        let (values, scales) = (
            BitFields::new(elements(call.input(1)?), self.bits, false),
            elements::<f32>(call.input(2)?),
        );
        let groups = call
            .has(MatMulNBits::GROUPS)
            .then(|| call.input(MatMulNBits::GROUPS).map(elements::<i32>));
        let (groups, blocks, per_byte) = (groups.transpose()?, self.blocks(), 8 / self.bits);
        let zero_points = match call.optional(MatMulNBits::ZERO_POINTS)?.map(|it| it.dtype()) {
            None => ZeroPoints::Middle((1 << (self.bits - 1)) as f32),
            Some(DType::Float32) => {
                ZeroPoints::Floats(elements(call.input(MatMulNBits::ZERO_POINTS)?))
            }
            Some(_) => {
                let bytes = elements(call.input(MatMulNBits::ZERO_POINTS)?);
                ZeroPoints::Packed(BitFields::new(bytes, self.bits, false))
            }
        };
        let (zero_stride, shift) = (self.zero_point_bytes() * per_byte, self.block_len.ilog2());
        Ok(move |[output, first]: [usize; 2], weights: &mut [f32]| {
            let row = output * blocks * self.block_len;
            for (weight, input) in weights.iter_mut().zip(first..) {
                let block = groups.map_or(input >> shift, |it| it[input] as usize);
                ensure!(
                    block < blocks,
                    "g_idx has {}, but there are {blocks} blocks",
                    block as i32
                );
                let zero_point = match zero_points {
                    ZeroPoints::Middle(middle) => middle,
                    ZeroPoints::Floats(floats) => floats[output * blocks + block],
                    ZeroPoints::Packed(fields) => fields.get(output * zero_stride + block).into(),
                };
                let value = f32::from(values.get(row + input));
                *weight = (value - zero_point) * scales[output * blocks + block];
            }
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
enum ZeroPoints<'a> {
    Middle(f32),
    Floats(&'a [f32]),
    Packed(BitFields<'a>),
}
