//! Questions about `QuantizeLinear` and `DequantizeLinear` nodes whose parameters are constants.

use tensorscope_base::DType;
use tensorscope_core::Tensor;
use tensorscope_ops::nn::Granularity;
use tensorscope_ops::product::Quantizer;

use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::dense::Convert;

/// Such a node between `float32` and bytes, with one scale and one zero point.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub node: NodeId,
    pub convert: Convert,
    pub quantizer: Quantizer,
    /// What it converts, its scale and its zero point.
    pub inputs: [ValueId; 3],
}

impl Conversion {
    fn at(graph: &Graph, node: NodeId) -> Option<Self> {
        let convert = *graph.operator::<Convert>(node)?;
        let inputs @ [_, scale, zero_point] =
            [graph.input(node, 0)?, graph.input(node, 1)?, graph.input(node, 2)?];
        Some(Self {
            node,
            convert,
            quantizer: per_tensor(graph, convert, scale, zero_point)?,
            inputs,
        })
    }

    /// The node, if it is a `QuantizeLinear`.
    pub fn quantizing(graph: &Graph, node: NodeId) -> Option<Self> {
        Self::at(graph, node).filter(|it| it.convert.quantizes)
    }

    /// The node, if it is a `DequantizeLinear`.
    pub fn dequantizing(graph: &Graph, node: NodeId) -> Option<Self> {
        Self::at(graph, node).filter(|it| !it.convert.quantizes)
    }

    /// The `DequantizeLinear` that gives a node an input.
    pub fn before(graph: &Graph, node: NodeId, index: usize) -> Option<Self> {
        Self::dequantizing(graph, graph.producer(graph.input(node, index)?)?)
    }
}

/// What a conversion with these parameters does, if it is between `float32` and bytes by one scale.
pub fn per_tensor(
    graph: &Graph,
    convert: Convert,
    scale: ValueId,
    zero_point: ValueId,
) -> Option<Quantizer> {
    let (reals, bytes) = (graph.constant(scale)?.dtype(), graph.constant(zero_point)?.dtype());
    let (scale, zero_point) = (graph.scalar(scale)? as f32, graph.scalar(zero_point)? as i16);
    let is_plain = reals == DType::Float32
        && are_bytes(bytes)
        && convert.output.is_none_or(|it| it == if convert.quantizes { bytes } else { reals })
        && convert.precision.is_none_or(|it| it == reals)
        && !convert.gives_nibbles;
    // With such a scale, a byte comes back from floats as it went, and the order of bytes is kept.
    let is_tame = scale.is_normal() && scale > 0.0 && (scale * 512.0).is_finite();
    (is_plain && is_tame).then_some(Quantizer { scale, zero_point, signed: bytes == DType::Int8 })
}

pub fn are_bytes(dtype: DType) -> bool {
    matches!(dtype, DType::Int8 | DType::UInt8)
}

/// Constant integers that are dequantised to `float32` by constants.
pub struct QuantizedConstant<'a> {
    pub values: &'a Tensor,
    pub scales: &'a Tensor,
    pub zero_points: Option<&'a Tensor>,
    /// Those three.
    pub inputs: [Option<ValueId>; 3],
}

impl<'a> QuantizedConstant<'a> {
    /// What gives a node an input, if it has one scale, or one for each place along `axis`.
    pub fn before(graph: &'a Graph, node: NodeId, index: usize, axis: usize) -> Option<Self> {
        let (node, convert) = graph.produced_by::<Convert>(graph.input(node, index)?)?;
        let inputs = [0, 1, 2].map(|it| graph.input(node, it));
        let (values, scales) = (graph.constant(inputs[0]?)?, graph.constant(inputs[1]?)?);
        let zero_points = match inputs[2] {
            Some(value) => Some(
                graph
                    .constant(value)
                    .filter(|it| (it.dtype(), it.size()) == (values.dtype(), scales.size()))?,
            ),
            None => None,
        };
        let is_along = |it| it == axis as i64 || it == axis as i64 - values.rank() as i64;
        let is_per_axis = matches!(convert.granularity, Granularity::Axis(it) if is_along(it))
            && values.shape().get(axis) == Some(&scales.size());
        let suits = !convert.quantizes
            && (scales.dtype(), convert.output.unwrap_or(DType::Float32))
                == (DType::Float32, DType::Float32)
            && scales.rank() <= 1
            && zero_points.is_none_or(|it| it.rank() <= 1)
            && values.size() > 0
            && (scales.size() == 1 || is_per_axis);
        suits.then_some(Self { values, scales, zero_points, inputs })
    }
}
