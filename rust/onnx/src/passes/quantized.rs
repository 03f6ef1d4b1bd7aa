//! Rewrites that keep small integers at their stored width, and give them to the product engine.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_ops::nn::Granularity;
use tensorscope_ops::product::BlockFormat;
use tensorscope_ops::{movement, views};

use crate::framework::Composed;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::Nibbles;
use crate::operators::dense::{BlockWeight, Convert, LinearOperator, MatMul};
use crate::operators::quantized::{GatherBlocks, MatMulNBits, NBits};

/// The bytes that one task rearranges.
const TASK_BYTES: usize = 1 << 15;

/// Tells the readers of 4-bit constants what they are, before folding can widen them.
pub fn read_nibbles(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    match graph.operator::<Convert>(node).copied() {
        Some(convert) if convert.quantizes => narrow_result(ctx, graph, node, convert),
        Some(convert) => multiply_packed(ctx, graph, node, convert),
        None => gather_packed(ctx, graph, node),
    }
}

fn nibbles(graph: &Graph, node: NodeId, index: usize) -> Option<Nibbles> {
    graph.produced_by::<Nibbles>(graph.input(node, index)?).map(|(_, it)| it.clone())
}

/// A table of 4-bit integers in input 0, with any zero points of its type in input `index`.
fn with_zero_points(
    graph: &Graph,
    node: NodeId,
    index: usize,
) -> Option<(Nibbles, Option<Nibbles>)> {
    let table = nibbles(graph, node, 0)?;
    let zero_points = nibbles(graph, node, index).filter(|it| it.is_signed == table.is_signed);
    (zero_points.is_some() == graph.input(node, index).is_some()).then_some((table, zero_points))
}

/// A `QuantizeLinear` whose zero point has 4 bits saturates to 4 bits.
fn narrow_result(ctx: &Context, graph: &mut Graph, node: NodeId, convert: Convert) -> Result<()> {
    if nibbles(graph, node, 2).is_none() {
        return Ok(());
    }
    let inputs = [0, 1, 2].map(|index| graph.input(node, index));
    graph.replace(ctx, node, "QuantizeLinear", Convert { gives_nibbles: true, ..convert }, &inputs)
}

fn gather_packed(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some(gather) = graph.operator::<GatherBlocks>(node) else { return Ok(()) };
    let Some((table, zero_points)) = with_zero_points(graph, node, 3) else { return Ok(()) };
    let gather = gather.of_nibbles(&table.shape, table.is_signed);
    let zero_points = zero_points.map(|it| graph.add_constant(it.bytes)).transpose()?;
    let table = Some(graph.add_constant(table.bytes)?);
    let inputs = [table, graph.input(node, 1), graph.input(node, 2), zero_points];
    graph.replace(ctx, node, "GatherBlockQuantized", gather, &inputs)
}

/// A matrix of `[inputs, outputs]` with blocks along its inputs, as `DequantizeLinear` takes it.
struct BlockedMatrix {
    format: NBits,
    values: Nibbles,
    scales: Tensor,
    zero_points: Option<Nibbles>,
}

impl BlockedMatrix {
    fn find(graph: &Graph, node: NodeId, convert: Convert) -> Option<Self> {
        let Granularity::Blocks { axis: 0 | -2, size } = convert.granularity else { return None };
        let (values, zero_points) = with_zero_points(graph, node, 2)?;
        let scales = graph.constant(graph.input(node, 1)?)?.clone();
        let &[inputs, outputs] = &values.shape[..] else { return None };
        let format =
            NBits { sides: [outputs, inputs], bits: 4, block_len: size, quantizes_inputs: false };
        let suits = BlockFormat::new(4, size as i64, false).is_ok()
            && values.bytes.size() > 0
            && scales.shape() == [format.blocks(), outputs]
            && scales.dtype().widened() == DType::Float32
            && convert.output.is_none_or(|it| it == scales.dtype())
            && zero_points.as_ref().is_none_or(|it| &it.shape[..] == scales.shape());
        suits.then_some(Self { format, values, scales, zero_points })
    }

    /// The values, scales and zero points as `MatMulNBits` takes them.
    fn by_output(&self, ctx: &Context) -> Result<[Option<Tensor>; 3]> {
        let (outputs, zero_bytes) = (self.format.sides[0], self.format.zero_point_bytes());
        let zero_points = match &self.zero_points {
            Some(given) => Some(transposed(ctx, given, zero_bytes)?),
            // Raised to be unsigned, a signed zero is the middle, which is the default there.
            None if self.values.is_signed => None,
            None => Some(ctx.zeros(DType::UInt8, &[outputs, zero_bytes])?),
        };
        let values = transposed(ctx, &self.values, self.format.value_bytes())?;
        Ok([
            Some(values),
            Some(movement::copy(ctx, &views::transpose(&self.scales)?)?),
            zero_points,
        ])
    }
}

/// The columns of a matrix as rows of so many bytes, unsigned.
fn transposed(ctx: &Context, matrix: &Nibbles, row_bytes: usize) -> Result<Tensor> {
    let (fields, rows, cols) = (matrix.fields(), matrix.shape[0], matrix.shape[1]);
    let mut result = ctx.uninit(DType::UInt8, &[cols, row_bytes])?;
    ctx.for_each_chunk(result.fresh_bytes(), TASK_BYTES, |start, chunk| {
        let (mut col, mut row) = (start / row_bytes, start % row_bytes * 2);
        for byte in chunk {
            let value = |row: usize| if row < rows { fields.get(row * cols + col) } else { 0 };
            *byte = value(row) | value(row + 1) << 4;
            (col, row) = if row + 2 < 2 * row_bytes { (col, row + 2) } else { (col + 1, 0) };
        }
    })?;
    Ok(result)
}

/// Makes a `MatMulNBits` of each `MatMul` by what a `DequantizeLinear` gives. They share its
/// weight.
fn multiply_packed(ctx: &Context, graph: &mut Graph, node: NodeId, convert: Convert) -> Result<()> {
    let weight = graph.output(node, 0);
    let Some((matrix, weight)) = BlockedMatrix::find(graph, node, convert).zip(weight) else {
        return Ok(());
    };
    let mut products = List::with_capacity(ctx, 0)?;
    for consumer in graph.consumers(weight) {
        if graph.operator::<MatMul>(consumer).is_some() && graph.input(consumer, 0) != Some(weight)
        {
            products.push(consumer)?;
        }
    }
    if products.is_empty() {
        return Ok(());
    }
    let mut inputs = [None; 4];
    for (input, part) in inputs[1..].iter_mut().zip(matrix.by_output(ctx)?) {
        *input = part.map(|it| graph.add_constant(it)).transpose()?;
    }
    products.iter().try_for_each(|&product| {
        inputs[0] = graph.input(product, 0);
        graph.replace(ctx, product, "MatMulNBits", Composed(MatMulNBits(matrix.format)), &inputs)
    })
}

/// Makes a [`LinearOperator`] of a `MatMulNBits` whose weight is a constant that the engine has
/// kernels for.
pub fn pack_blocks(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    match as_linear(graph, node) {
        Some((linear, inputs)) => graph.replace(ctx, node, "MatMulNBits", linear, &inputs),
        None => Ok(()),
    }
}

fn as_linear(
    graph: &Graph,
    node: NodeId,
) -> Option<(LinearOperator, [Option<ValueId>; LinearOperator::INPUTS])> {
    let Composed(MatMulNBits(format)) = graph.operator(node)?;
    let NBits { sides, bits, block_len, quantizes_inputs } = *format;
    let [x, values, scales, zero_points, groups, bias] =
        std::array::from_fn(|it| graph.input(node, it));
    let is_constant = |value: Option<ValueId>, suits: &dyn Fn(&Tensor) -> bool| {
        value.is_none_or(|it| graph.constant(it).is_some_and(suits))
    };
    // Quantisers that reorder nothing may still write out each input's block.
    let is_in_order = |groups: &Tensor| {
        let is_own = |(input, &block): (usize, &i32)| block as usize == input / block_len;
        groups.dtype() == DType::Int32
            && groups.size() >= sides[1]
            && groups.as_slice().is_some_and(|it| it[..sides[1]].iter().enumerate().all(is_own))
    };
    let suits = is_constant(values, &|it| it.size() > 0)
        && is_constant(zero_points, &|it| !it.dtype().is_float())
        && is_constant(groups, &is_in_order);
    let format = BlockFormat::new(bits as i64, block_len as i64, zero_points.is_some()).ok()?;
    let linear = LinearOperator::of_blocks(BlockWeight { sides, format, quantizes_inputs });
    suits.then_some((linear, [x, values, bias, None, None, zero_points, None, scales]))
}
