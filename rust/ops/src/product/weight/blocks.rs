//! Weights in blocks of 4 or 8 bits: taken as a file stores them, or quantised from floats.

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::gemm::{BlockFormat, BlockParameters};

use super::{PackedWeight, WeightShape, sides};
use crate::charges::count;
use crate::operand::{check_dtype, check_float};
use crate::run_reader::RunReader;

/// About how many bytes of panels a task packs.
const TASK_BYTES: usize = 64 << 10;

/// Blocks as ONNX Runtime's `MatMulNBits` stores them: by output and then along the inputs, with
/// the earlier of two 4-bit values in the low half of a byte. The tensors may have any shapes.
#[derive(Clone, Copy)]
pub struct StoredBlocks<'a> {
    /// Whole blocks of `uint8`.
    pub values: &'a Tensor,
    /// A float for each block.
    pub scales: &'a Tensor,
    /// One for each block, packed like the values, with each output starting a byte.
    pub zero_points: Option<&'a Tensor>,
}

impl PackedWeight {
    /// Packs stored blocks for a weight of `[outputs, inputs]`. The format must have zero points
    /// if they do.
    pub fn of_blocks(
        ctx: &Context,
        stored: StoredBlocks,
        format: BlockFormat,
        quantizes_inputs: bool,
        sides @ [outputs, inputs]: [usize; 2],
    ) -> Result<Self> {
        assert_eq!(format.has_zero_points(), stored.zero_points.is_some());
        let (isa, blocks, per_byte) = (ctx.isa(), inputs.div_ceil(format.len()), 8 / format.bits());
        let zero_bytes = blocks.div_ceil(per_byte);
        check_float("scales", stored.scales)?;
        for (name, tensor, each) in [
            ("values", Some(stored.values), count(&[blocks, format.value_bytes()])),
            ("scales", Some(stored.scales), blocks),
            ("zero points", stored.zero_points, zero_bytes),
        ] {
            let Some(tensor) = tensor else { continue };
            if name != "scales" {
                check_dtype(name, tensor, DType::UInt8)?;
            }
            ensure!(
                tensor.size() == count(&[outputs, each]),
                "the {name}, {tensor}, must have {each} elements for each of {outputs} outputs"
            );
        }
        let unpack = |byte: u8, index: usize| match per_byte {
            1 => byte,
            _ => byte >> (4 * (index % 2)) & 0xf,
        };
        let (bytes, scales) =
            (RunReader::<u8>::new(isa, stored.values), RunReader::new(isa, stored.scales));
        let zero_points = stored.zero_points.map(|it| RunReader::new(isa, it));
        let shape = WeightShape::of_blocks(isa, format, quantizes_inputs, sides);
        Self::by_blocks(ctx, shape, |output, block, values| {
            let (number, len) = (output * blocks + block, format.value_bytes());
            // A block is short enough to come in one piece.
            bytes.for_each(number * len..(number + 1) * len, |_, bytes| match per_byte {
                1 => values.copy_from_slice(&bytes[..values.len()]),
                _ => values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, it)| *it = unpack(bytes[at / 2], at)),
            });
            let mut terms = BlockParameters { scale: 0.0, zero_point: format.middle() };
            scales.for_each(number..number + 1, |_, scale| terms.scale = scale[0]);
            if let Some(zero_points) = &zero_points {
                let at = output * zero_bytes + block / per_byte;
                zero_points
                    .for_each(at..at + 1, |_, byte| terms.zero_point = unpack(byte[0], block));
            }
            Ok(terms)
        })
    }

    /// Rounds floats of `[outputs, inputs]` to blocks, whose format must have zero points.
    pub fn quantize(
        ctx: &Context,
        weight: &Tensor,
        format: BlockFormat,
        quantizes_inputs: bool,
    ) -> Result<Self> {
        check_float("weight", weight)?;
        let shape = WeightShape::of_blocks(ctx.isa(), format, quantizes_inputs, sides(weight)?);
        let source = RunReader::<f32>::new(ctx.isa(), weight);
        Self::by_blocks(ctx, shape, |output, block, values| {
            let (first, mut outcome) = (block * format.len(), Err(0));
            let start = output * shape.inputs + first;
            // A block is short enough to come in one piece.
            source.for_each(start..start + values.len(), |_, weights| {
                let culprit = || weights.iter().position(|it| !it.is_finite()).unwrap_or(0);
                outcome = format.quantize(ctx.isa(), weights, values).ok_or_else(culprit);
            });
            outcome.map_err(|index| {
                error!(
                    "the weight, {weight}, cannot be quantised: at [{output}, {}] it is not finite as \
                     a float32; pack it without quantising",
                    first + index
                )
            })
        })
    }

    /// Packs what `read(output, block, values)` gives for each block. It fills in a byte for each
    /// value, of which a row's last block may have fewer.
    fn by_blocks(
        ctx: &Context,
        shape: WeightShape,
        read: impl Fn(usize, usize, &mut [u8]) -> Result<BlockParameters> + Sync,
    ) -> Result<Self> {
        let (gemm, mut panels) = (shape.gemm, shape.allocate(ctx)?);
        let (width, len) = (gemm.panel_width(), gemm.depth_unit());
        let (blocks, block_bytes) = (shape.inputs.div_ceil(len), gemm.panel_bytes(len));
        let chunk_len = TASK_BYTES.next_multiple_of(block_bytes);
        ctx.try_for_each_chunk(panels.fresh_bytes(), chunk_len, |start, chunk| {
            chunk.fill(0);
            let mut values = [0; BlockFormat::LONGEST];
            for (target, number) in chunk.chunks_exact_mut(block_bytes).zip(start / block_bytes..) {
                let (first, block) = (number / blocks * width, number % blocks);
                let real = len.min(shape.inputs - block * len);
                for col in 0..width.min(shape.outputs - first) {
                    let terms = read(first + col, block, &mut values[..real])?;
                    values[real..len].fill(terms.zero_point);
                    gemm.place_block(target, col, &values, terms);
                }
            }
            Ok(())
        })?;
        Ok(Self { shape, panels })
    }
}
