//! A product with a constant matrix, and then its bias, activation and residual, a node at a time.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn::Activation;

use crate::framework::Composed;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::choosing::Cast;
use crate::operators::dense::{
    Activate, ByteInputs, DynamicQuantize, GemmOperator, LinearOperator, MatMul, MatMulInteger,
};
use crate::operators::quantized::ScaledProduct;
use crate::operators::transformer::BiasedActivation;
use crate::passes::quantizers::Conversion;

type FusedLinear = (LinearOperator, [Option<ValueId>; LinearOperator::INPUTS]);

pub fn fuse_linear(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some(value) = graph.output(node, 0) else { return Ok(()) };
    let patterns = [
        of_floats,
        of_bytes,
        of_scaled_product,
        with_activation,
        with_biased_activation,
        with_term,
        with_quantizer,
    ];
    match patterns.into_iter().find_map(|pattern| pattern(graph, value)) {
        Some((linear, inputs)) => graph.replace(ctx, node, "Linear", linear, &inputs),
        None => Ok(()),
    }
}

fn weight(graph: &Graph, node: NodeId) -> Option<&Tensor> {
    graph.constant(graph.input(node, LinearOperator::WEIGHT)?).filter(|it| it.rank() == 2)
}

/// Whether a value is a constant that has one element, or one for each of `outputs` columns.
fn is_per_column(graph: &Graph, value: ValueId, outputs: usize) -> bool {
    graph.constant(value).is_some_and(|it| it.rank() <= 1 && [1, outputs].contains(&it.size()))
}

fn of_floats(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let node = graph.producer(value)?;
    let shape = weight(graph, node).filter(|it| it.dtype().is_float())?.shape();
    let linear = match graph.operator::<GemmOperator>(node) {
        Some(&GemmOperator { transposes: [false, transposed], alpha: 1.0, beta })
            if beta == 1.0 || graph.input(node, 2).is_none() =>
        {
            LinearOperator::of_gemm(shape[usize::from(!transposed)], transposed)
        }
        _ => graph.operator::<MatMul>(node).map(|_| LinearOperator::of_matmul(shape[1]))?,
    };
    Some((linear, graph.first_inputs(node)))
}

/// Matches `cast(MatMulInteger(x, weight)) * (x's dynamic scale * the weight's scales)`.
fn of_bytes(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    graph.either(value, BinaryOp::Multiply, |sums, scale| {
        let (cast, _) =
            graph.private::<Cast>(sums).filter(|(_, it)| it.to == Some(DType::Float32))?;
        let (node, _) = graph
            .private::<MatMulInteger>(graph.input(cast, 0)?)
            .filter(|(_, it)| it.order == ByteInputs::Integer)?;
        let outputs = weight(graph, node)?.shape()[1];
        graph.either(scale, BinaryOp::Multiply, |x_scale, scales| {
            let suits = is_dynamic_scale(graph, x_scale) && are_scales(graph, scales, outputs);
            let [x, weight, x_zero, weight_zero] = graph.first_inputs(node);
            let inputs = [x, weight, None, None, x_zero, weight_zero, Some(x_scale), Some(scales)];
            suits.then(|| (LinearOperator::of_bytes(outputs), inputs))
        })
    })
}

fn of_scaled_product(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let (node, _) = graph.produced_by::<Composed<ScaledProduct>>(value)?;
    let (outputs, inputs) = (weight(graph, node)?.shape()[1], graph.first_inputs(node));
    let is_single = |scale| is_dynamic_scale(graph, scale) || are_scales(graph, scale, 1);
    let suits = inputs[LinearOperator::SCALES[0]].is_none_or(is_single)
        && are_scales(graph, inputs[LinearOperator::SCALES[1]]?, outputs);
    suits.then(|| (LinearOperator::of_bytes(outputs), inputs))
}

fn is_dynamic_scale(graph: &Graph, value: ValueId) -> bool {
    let quantizer = graph.producer(value).filter(|&it| graph.output(it, 1) == Some(value));
    quantizer.is_some_and(|it| graph.operator::<DynamicQuantize>(it).is_some())
}

fn are_scales(graph: &Graph, value: ValueId, outputs: usize) -> bool {
    is_per_column(graph, value, outputs)
        && graph.constant(value).is_some_and(|it| it.dtype() == DType::Float32)
}

/// The linear layer whose output is read just once, and has neither a residual nor a quantiser yet.
fn unfinished(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let (node, linear) = graph.private::<LinearOperator>(value)?;
    let is_open =
        graph.input(node, LinearOperator::RESIDUAL).is_none() && linear.quantizer.is_none();
    is_open.then(|| (linear.clone(), graph.first_inputs(node)))
}

fn with_quantizer(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let conversion = Conversion::quantizing(graph, graph.producer(value)?)?;
    let (mut linear, inputs) = unfinished(graph, conversion.inputs[0])?;
    linear.quantizer = Some(conversion.quantizer);
    inputs[LinearOperator::SCALES[0]].map(|_| (linear, inputs))
}

fn with_activation(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let (input, function) = match graph.produced_by::<Activate>(value) {
        Some((node, activate)) => (graph.input(node, 0)?, activate.0),
        None => (graph.unary(value, UnaryOp::Tanh)?, Activation::Tanh),
    };
    let (mut linear, inputs) = unfinished(graph, input)?;
    linear.activation.replace(function).is_none().then_some((linear, inputs))
}

fn with_biased_activation(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    let (node, Composed(BiasedActivation(function))) = graph.produced_by(value)?;
    let ((mut linear, mut inputs), bias) =
        (unfinished(graph, graph.input(node, 0)?)?, graph.input(node, 1)?);
    let is_bare = inputs[LinearOperator::BIAS].replace(bias).is_none()
        && linear.activation.replace(*function).is_none();
    (is_bare && is_per_column(graph, bias, linear.outputs)).then_some((linear, inputs))
}

fn with_term(graph: &Graph, value: ValueId) -> Option<FusedLinear> {
    graph.either(value, BinaryOp::Add, |product, term| {
        let (linear, mut inputs) = unfinished(graph, product)?;
        let is_bare = inputs[LinearOperator::BIAS].is_none() && linear.activation.is_none();
        let is_bias = is_bare && is_per_column(graph, term, linear.outputs);
        inputs[if is_bias { LinearOperator::BIAS } else { LinearOperator::RESIDUAL }] = Some(term);
        Some((linear, inputs))
    })
}
