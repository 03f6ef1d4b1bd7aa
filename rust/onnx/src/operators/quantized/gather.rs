//! `GatherBlockQuantized`: slices of a table that is quantised in blocks.

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_kernels::movement::write_run;
use tensorscope_ops::transfer;

use super::BitFields;
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};

const SCALES: usize = 2;
const ZERO_POINTS: usize = 3;

/// The elements that are decoded together, and those of a task.
const STAGE_LEN: usize = 256;
const TASK_LEN: usize = 1 << 15;

/// A table of `uint8` holds several values in each byte along its last axis, as do its zero points.
#[derive(Clone)]
pub struct GatherBlocks {
    gather_axis: i64,
    quantize_axis: i64,
    block_len: usize,
    bits: usize,
    /// The shape and signedness of a table of 4-bit integers. It and its zero points then come as
    /// the bytes of [`Nibbles`](crate::operators::Nibbles).
    nibbles: Option<(Dims, bool)>,
}

/// The checked shapes.
struct Shapes {
    table: Dims,
    result: Dims,
    gather_axis: usize,
    quantize_axis: usize,
}

impl GatherBlocks {
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        let (bits, block_len) =
            (spec.int("bits")?.unwrap_or(4), spec.int("block_size")?.unwrap_or(128));
        ensure!(matches!(bits, 2 | 4 | 8), "the bits must be 2, 4 or 8, not {bits}");
        ensure!(block_len > 0, "a block must have an element");
        Ok(Self {
            gather_axis: spec.int("gather_axis")?.unwrap_or(0),
            quantize_axis: spec.int("quantize_axis")?.unwrap_or(1),
            block_len: block_len as usize,
            bits: bits as usize,
            nibbles: None,
        })
    }

    /// The same for a table of 4-bit integers.
    pub fn of_nibbles(&self, shape: &Dims, is_signed: bool) -> Self {
        Self { bits: 4, nibbles: Some((shape.clone(), is_signed)), ..*self }
    }

    fn shapes(&self, inputs: &dyn Inputs) -> Result<Shapes> {
        let (stored, indices, scales) =
            (inputs.operand(0)?, inputs.operand(1)?, inputs.operand(SCALES)?);
        ensure!(stored.dtype() == DType::UInt8, "its table, {stored}, must be uint8 or of 4 bits");
        ensure!(indices.dtype().is_integer(), "its indices, {indices}, must be integers");
        ensure!(scales.dtype().is_float(), "its scales, {scales}, must be floats");
        let mut table = self.nibbles.as_ref().map_or(stored.shape().into(), |it| it.0.clone());
        let gather_axis = shape::axis(self.gather_axis, table.len())?;
        let quantize_axis = shape::axis(self.quantize_axis, table.len())?;
        if self.nibbles.is_none() {
            ensure!(
                quantize_axis + 1 == table.len(),
                "the blocks of uint8 must be along its last axis"
            );
            table[quantize_axis] = table[quantize_axis].saturating_mul(8 / self.bits);
        }
        shape::byte_size(DType::UInt8, &table)?;
        let mut needed = table.clone();
        needed[quantize_axis] = table[quantize_axis].div_ceil(self.block_len);
        ensure!(scales.shape() == &needed[..], "its scales, {scales}, must have shape {needed:?}");
        match self.nibbles {
            Some(_) => needed = [scales.layout().size().div_ceil(2)][..].into(),
            None => needed[quantize_axis] = needed[quantize_axis].div_ceil(8 / self.bits),
        }
        if let Some(given) = inputs.optional_operand(ZERO_POINTS)? {
            let suits = given.dtype() == DType::UInt8 && given.shape() == &needed[..];
            ensure!(suits, "its zero points, {given}, must be uint8{needed:?}");
        }
        let result = [&table[..gather_axis], indices.shape(), &table[gather_axis + 1..]];
        let result = result.into_iter().flatten().copied().collect();
        Ok(Shapes { table, result, gather_axis, quantize_axis })
    }

    fn table<'a>(&self, call: &'a NodeCall, shapes: &Shapes) -> Result<QuantizedTable<'a>> {
        let is_signed = self.nibbles.as_ref().is_some_and(|it| it.1);
        let fields =
            |index| call.input(index).map(|it| BitFields::new(elements(it), self.bits, is_signed));
        let len = shapes.table[shapes.quantize_axis];
        let blocks = len.div_ceil(self.block_len);
        let is_centred = is_signed || self.nibbles.is_none();
        Ok(QuantizedTable {
            values: fields(0)?,
            scales: call.input(SCALES)?,
            zero_points: call.has(ZERO_POINTS).then(|| fields(ZERO_POINTS)).transpose()?,
            default_zero_point: u8::from(is_centred) << (self.bits - 1),
            len,
            inner: shapes.table[shapes.quantize_axis + 1..].iter().product(),
            block_len: self.block_len,
            zero_point_blocks: match self.nibbles {
                Some(_) => blocks,
                None => blocks.next_multiple_of(8 / self.bits),
            },
        })
    }

    /// Fills a result that is not empty. As in ONNX Runtime, an index out of range gives zeros.
    fn fill(
        &self,
        ctx: &Context,
        call: &NodeCall,
        shapes: &Shapes,
        result: &mut Tensor,
    ) -> Result<()> {
        let (table, indices, axis) =
            (self.table(call, shapes)?, call.input(1)?, shapes.gather_axis);
        let (len, slice_len) =
            (shapes.table[axis], shapes.table[axis + 1..].iter().product::<usize>());
        let (isa, dtype) = (ctx.isa(), result.dtype());
        ctx.try_for_each_chunk(result.fresh_bytes(), TASK_LEN * dtype.size(), |start, mut rest| {
            let (mut at, mut stage) = (start / dtype.size(), [0.0; STAGE_LEN]);
            while !rest.is_empty() {
                let (slice, within, mut index) = (at / slice_len, at % slice_len, [0i64]);
                transfer::read(isa, indices, slice % indices.size(), &mut index);
                let count = (slice_len - within).min(STAGE_LEN).min(rest.len() / dtype.size());
                let index = if index[0] < 0 { index[0] + len as i64 } else { index[0] } as usize;
                if index < len {
                    let source = slice / indices.size() * len + index;
                    table.decode(isa, source * slice_len + within, &mut stage[..count]);
                } else {
                    stage.fill(0.0);
                }
                let target = rest.split_off_mut(..count * dtype.size()).expect("the run fits");
                // SAFETY: the target holds `count` elements of `dtype`.
                unsafe { write_run(isa, &stage[..count], dtype, target.as_mut_ptr(), 1) };
                at += count;
            }
            Ok(())
        })
    }
}

/// The table as `[outer, len, inner]`, with its blocks along the middle axis.
struct QuantizedTable<'a> {
    values: BitFields<'a>,
    scales: &'a Tensor,
    zero_points: Option<BitFields<'a>>,
    default_zero_point: u8,
    len: usize,
    inner: usize,
    block_len: usize,
    /// The length of that axis in the zero points, with their padding.
    zero_point_blocks: usize,
}

impl QuantizedTable<'_> {
    /// Fills `numbers` with the elements from number `at` on.
    fn decode(&self, isa: Isa, mut at: usize, mut numbers: &mut [f32]) {
        let Self { len, inner, block_len, .. } = *self;
        while !numbers.is_empty() {
            let (outer, index, mut scale) = (at / inner / len, at / inner % len, [0f32]);
            let place = |blocks: usize| (outer * blocks + index / block_len) * inner + at % inner;
            transfer::read(isa, self.scales, place(len.div_ceil(block_len)), &mut scale);
            let zero_point = self.zero_points.map(|it| it.get(place(self.zero_point_blocks)));
            let zero_point = f32::from(zero_point.unwrap_or(self.default_zero_point));
            let alike =
                if inner == 1 { (block_len - index % block_len).min(len - index) } else { 1 };
            for number in numbers.split_off_mut(..alike.min(numbers.len())).expect("the run fits") {
                *number = (f32::from(self.values.get(at)) - zero_point) * scale[0];
                at += 1;
            }
        }
    }
}

impl Operator for GatherBlocks {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let shapes = self.shapes(call)?;
        let mut result = ctx.uninit(call.dtype(SCALES)?, &shapes.result)?;
        if result.size() > 0 {
            self.fill(ctx, call, &shapes, &mut result)?;
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(SCALES)?, &self.shapes(plan)?.result)
    }

    fn takes_view(&self, index: usize) -> bool {
        matches!(index, 1 | SCALES)
    }
}
