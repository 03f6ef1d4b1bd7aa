//! Runs statically quantised graphs in integers.
//!
//! In the QDQ form each operator of floats stands between `DequantizeLinear` and `QuantizeLinear`
//! nodes. Products take the bytes themselves, and so does what only moves elements. What is left of
//! the conversions is joined to its neighbours in [chains](super::chains).

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, List};
use tensorscope_kernels::gemm::{Encoding, Gemm};
use tensorscope_ops::{movement, views};

use super::quantizers::{Conversion, QuantizedConstant, are_bytes};
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::constants::ShapeQuery;
use crate::operators::copying::Concat;
use crate::operators::dense::{ByteInputs, GemmOperator, LinearOperator, MatMul, MatMulInteger};
use crate::operators::spatial::{Conv, ConvInteger};

/// Operators whose results are some of the elements of their input 0.
const MOVES: &[&str] = &[
    "DepthToSpace",
    "Flatten",
    "Gather",
    "MaxPool",
    "Reshape",
    "Slice",
    "SpaceToDepth",
    "Squeeze",
    "Transpose",
    "Unsqueeze",
];
/// The most readers or inputs that one rewrite looks at.
const MOST_NEIGHBOURS: usize = 64;

pub fn keep_integers(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    if let Some(conversion) = Conversion::quantizing(graph, node) {
        let conversion = match_sign(ctx, graph, conversion)?;
        return quantize_earlier(ctx, graph, conversion);
    }
    let (Some(x), Some(output)) = (Conversion::before(graph, node, 0), graph.output(node, 0))
    else {
        return clamp_convolution(ctx, graph, node);
    };
    let kind = graph.action(node).map_or("", |it| it.kind);
    if graph.operator::<ShapeQuery>(node).is_some() {
        graph.set_inputs(ctx, node, &[Some(x.inputs[0])])
    } else if MOVES.contains(&kind) && graph.outputs(node).len() == 1 {
        let [bytes, scale, zero_point] = x.inputs.map(Some);
        graph.interpose(ctx, node, "DequantizeLinear", x.convert, output, &[scale, zero_point])?;
        let inputs: SmallVec<[_; 5]> =
            [bytes].into_iter().chain(graph.inputs(node).skip(1)).collect();
        graph.set_inputs(ctx, node, &inputs)
    } else if let Some((convolution, inputs)) = convolution(graph, node, x) {
        graph.replace(ctx, node, "QLinearConv", convolution, &inputs)
    } else {
        multiply(ctx, graph, node, x)
    }
}

/// Gives bytes the sign that the kernels take as it is, if only `DequantizeLinear` reads them.
fn match_sign(ctx: &Context, graph: &mut Graph, source: Conversion) -> Result<Conversion> {
    let is_signed = source.quantizer.signed;
    let encoding = Gemm::of_bytes(ctx.isa(), true).encoding();
    let is_wrong = matches!(encoding, Encoding::Bytes(by) if by.shift(is_signed) != 0);
    let Some(bytes) = graph.output(source.node, 0).filter(|_| is_wrong) else { return Ok(source) };
    let mut nodes = List::collect(ctx, [Ok(source)].into_iter())?;
    for reader in graph.consumers(bytes) {
        match Conversion::dequantizing(graph, reader) {
            Some(it) if it.quantizer.signed == is_signed && nodes.len() < MOST_NEIGHBOURS => {
                nodes.push(it)?
            }
            _ => return Ok(source),
        }
    }
    let (dtype, shift) = if is_signed { (DType::UInt8, 128) } else { (DType::Int8, -128) };
    for &Conversion { node, mut convert, quantizer, inputs: [x, scale, _] } in nodes.iter() {
        let zero_point = ctx.scalar(Scalar::Int(i64::from(quantizer.zero_point) + shift), dtype)?;
        let inputs = [x, scale, graph.add_constant(zero_point)?].map(Some);
        convert.output = None;
        graph.replace(ctx, node, convert.kind(), convert, &inputs)?;
    }
    Ok(Conversion::quantizing(graph, source.node).expect("it still is one"))
}

/// Has the node before a `QuantizeLinear` give bytes itself.
fn quantize_earlier(ctx: &Context, graph: &mut Graph, to: Conversion) -> Result<()> {
    let [reals, scale, zero_point] = to.inputs;
    let (Some(source), Some(output)) = (graph.producer(reals), graph.output(to.node, 0)) else {
        return Ok(());
    };
    if let Some(from) =
        Conversion::dequantizing(graph, source).filter(|it| it.quantizer == to.quantizer)
    {
        return graph.redirect(ctx, output, from.inputs[0]);
    }
    if graph.sole_consumer(reals).is_none() {
        return Ok(());
    }
    let mut inputs: SmallVec<[_; 10]> = graph.inputs(source).take(MOST_NEIGHBOURS).collect();
    let sides = [0, 1].map(|side| Conversion::before(graph, source, side));
    if let Some(convolution) = graph.operator::<ConvInteger>(source).filter(|it| it.gives_reals) {
        inputs[6..8].copy_from_slice(&[Some(scale), Some(zero_point)]);
        graph.replace(ctx, to.node, "QLinearConv", convolution.clone().giving_bytes(), &inputs)
    } else if let (Some(_), [Some(a), Some(b)]) = (graph.operator::<MatMul>(source), sides) {
        let inputs: SmallVec<[_; 8]> =
            a.inputs.into_iter().chain(b.inputs).chain([scale, zero_point]).map(Some).collect();
        graph.replace(
            ctx,
            to.node,
            "QLinearMatMul",
            MatMulInteger::new(ByteInputs::QLinear),
            &inputs,
        )
    } else if let Some(&Concat { axis }) = graph.operator(source)
        && inputs.len() < MOST_NEIGHBOURS
        && (0..inputs.len()).all(|index| Conversion::before(graph, source, index).is_some())
    {
        for (index, input) in inputs.iter_mut().enumerate() {
            *input = Some(
                match Conversion::before(graph, source, index)
                    .filter(|it| it.quantizer == to.quantizer)
                {
                    Some(from) => from.inputs[0],
                    None => graph.add(
                        ctx,
                        to.node,
                        "QuantizeLinear",
                        to.convert,
                        &[*input, Some(scale), Some(zero_point)],
                    )?,
                },
            );
        }
        graph.replace(ctx, to.node, "Concat", Concat { axis }, &inputs)
    } else {
        Ok(())
    }
}

/// A convolution of dequantised operands, as one of bytes that gives floats.
fn convolution(
    graph: &Graph,
    node: NodeId,
    x: Conversion,
) -> Option<(ConvInteger, [Option<ValueId>; ConvInteger::INPUTS])> {
    let weight = QuantizedConstant::before(graph, node, Conv::WEIGHT, 0)?;
    let convolution = graph.operator::<Conv>(node)?.of_bytes(weight.values.rank())?;
    let mut inputs = [None; ConvInteger::INPUTS];
    inputs[..3].copy_from_slice(&x.inputs.map(Some));
    inputs[3..6].copy_from_slice(&weight.inputs);
    // Quantisers give a bias the scale of the sums, so that it can be added to them as it is.
    let is_in_steps = |bias: &QuantizedConstant| {
        let scale = |of: &QuantizedConstant, index: usize| {
            of.scales.data::<f32>()[of.scales.offset() + index % of.scales.size()]
        };
        let is_near = |index| {
            (scale(bias, index) / (x.quantizer.scale * scale(&weight, index)) - 1.0).abs() < 1e-6
        };
        bias.values.dtype() == DType::Int32
            && bias
                .zero_points
                .is_none_or(|it| it.as_bytes().is_some_and(|bytes| bytes.iter().all(|&it| it == 0)))
            && (0..bias.scales.size().max(weight.scales.size())).all(is_near)
    };
    match QuantizedConstant::before(graph, node, Conv::BIAS, 0).filter(is_in_steps) {
        Some(bias) => inputs[ConvInteger::BIAS] = bias.inputs[0],
        None => inputs[ConvInteger::REAL_BIAS] = graph.input(node, Conv::BIAS),
    }
    are_bytes(weight.values.dtype()).then_some((convolution, inputs))
}

/// Moves a `Relu` or a `Clip` into the convolution of bytes before it.
fn clamp_convolution(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let source = graph.input(node, 0).filter(|&it| graph.sole_consumer(it).is_some());
    let source = source.and_then(|it| graph.produced_by::<ConvInteger>(it));
    let source = source.filter(|(_, it)| it.gives_reals && it.clamp.is_none());
    let Some(((source, convolution), bounds)) =
        source.zip(super::convolution::clamp(graph, node, Some(DType::Float32)))
    else {
        return Ok(());
    };
    let (convolution, inputs) = (convolution.clone().clamped(bounds), graph.inputs(source));
    let inputs: SmallVec<[_; ConvInteger::INPUTS]> = inputs.collect();
    graph.replace(ctx, node, "QLinearConv", convolution, &inputs)
}

/// Makes a [`LinearOperator`] of bytes of a `MatMul` or a `Gemm` by a dequantised constant.
fn multiply(ctx: &Context, graph: &mut Graph, node: NodeId, x: Conversion) -> Result<()> {
    let is_by_output = match graph.operator::<GemmOperator>(node) {
        Some(&GemmOperator { transposes: [false, transposed], alpha: 1.0, beta: 1.0 }) => {
            transposed
        }
        _ if graph.operator::<MatMul>(node).is_some() => false,
        _ => return Ok(()),
    };
    let axis = usize::from(!is_by_output);
    let weight = QuantizedConstant::before(graph, node, 1, axis)
        .filter(|it| it.values.rank() == 2 && are_bytes(it.values.dtype()));
    let Some(QuantizedConstant { values, inputs: [mut weight, scales, zero_points], .. }) = weight
    else {
        return Ok(());
    };
    let linear = LinearOperator::of_bytes(values.shape()[axis]);
    if is_by_output {
        // A shared weight would be copied for each reader.
        let is_own = graph
            .input(node, 1)
            .and_then(|it| graph.sole_consumer(it))
            .and(weight.and_then(|it| graph.own_constant(it)));
        if is_own.is_none() {
            return Ok(());
        }
        weight = Some(graph.add_constant(movement::copy(ctx, &views::transpose(values)?)?)?);
    }
    let [bytes, scale, zero_point] = x.inputs.map(Some);
    let inputs =
        [bytes, weight, graph.input(node, 2), None, zero_point, zero_points, scale, scales];
    graph.replace(ctx, node, "Linear", linear, &inputs)
}
