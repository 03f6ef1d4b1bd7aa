//! Matrix products, norms, softmax, activations and quantisation, and the fusions of them.

mod activation;
mod attention;
mod blocks;
mod dynamic;
mod integers;
mod linear;
mod normalize;
mod product;
mod quantize;
mod shared_heads;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_ops::nn::{Activation, SoftmaxKind};

pub use self::activation::Activate;
pub use self::attention::FusedAttention;
pub(super) use self::attention::terms as attention_terms;
pub use self::blocks::BlockWeight;
pub use self::dynamic::DynamicLinear;
pub use self::integers::{ByteInputs, MatMulInteger};
pub use self::linear::LinearOperator;
pub use self::normalize::{LayerNorm, Softmax};
pub use self::product::{GemmOperator, MatMul};
pub use self::quantize::{Convert, DynamicQuantize};
pub(super) use self::quantize::{dequantize, quantize};
pub use self::shared_heads::SharedHeads;
use crate::framework::{Definition, Inputs, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("MatMul", 1, 2..=2, |_| built(MatMul)),
    Definition::new("Gemm", 7, 2..=3, |spec| {
        built(GemmOperator {
            transposes: [spec.flag("transA", false)?, spec.flag("transB", false)?],
            alpha: spec.float_or("alpha", 1.0)?,
            beta: spec.float_or("beta", 1.0)?,
        })
    }),
    Definition::new("MatMulInteger", 10, 2..=4, |_| built(MatMulInteger::new(ByteInputs::Integer))),
    Definition::new("QLinearMatMul", 10, 8..=8, |_| built(MatMulInteger::new(ByteInputs::QLinear))),
    Definition::new("QuantizeLinear", 10, 2..=3, quantize),
    Definition::new("DequantizeLinear", 10, 2..=3, dequantize),
    Definition::new("DynamicQuantizeLinear", 11, 1..=1, |_| built(DynamicQuantize)).outputs(3),
    Definition::new("Softmax", 1, 1..=1, |spec| built(Softmax::new(spec, SoftmaxKind::Plain)?)),
    Definition::new("LogSoftmax", 1, 1..=1, |spec| built(Softmax::new(spec, SoftmaxKind::Log)?)),
    // The standard has it from opset 17, and ONNX Runtime's optimiser writes it at any.
    Definition::new("LayerNormalization", 1, 2..=3, normalize::layer_norm).outputs(3),
    Definition::new("InstanceNormalization", 6, 3..=3, normalize::instance_norm),
    Definition::new("Relu", 6, 1..=1, |_| built(Activate(Activation::Relu))),
    Definition::new("LeakyRelu", 6, 1..=1, |spec| {
        built(Activate(Activation::LeakyRelu(spec.float_or("alpha", 0.01)?)))
    }),
    Definition::new("PRelu", 7, 2..=2, |_| built(activation::PRelu)),
    Definition::new("Elu", 6, 1..=1, |spec| {
        built(Activate(Activation::Elu(spec.float_or("alpha", 1.0)?)))
    }),
    Definition::new("Gelu", 20, 1..=1, |spec| {
        let forms = [("none", Activation::Gelu), ("tanh", Activation::GeluTanh)];
        built(Activate(spec.choice("approximate", &forms)?))
    }),
    Definition::new("Sigmoid", 6, 1..=1, |_| built(Activate(Activation::Sigmoid))),
    Definition::new("HardSigmoid", 6, 1..=1, |spec| {
        let (slope, offset) = (spec.float_or("alpha", 0.2)?, spec.float_or("beta", 0.5)?);
        built(Activate(Activation::HardSigmoid { slope, offset }))
    }),
    Definition::new("HardSwish", 14, 1..=1, |_| built(Activate(Activation::HardSwish))),
    Definition::new("Softplus", 1, 1..=1, |_| built(Activate(Activation::Softplus))),
];

/// The dtype of input 0, which all the others that are there must share.
pub(super) fn shared_dtype(inputs: &dyn Inputs) -> Result<DType> {
    let dtype = inputs.dtype(0)?;
    for index in (1..inputs.count()).filter(|&index| inputs.has(index)) {
        let other = inputs.dtype(index)?;
        ensure!(other == dtype, "its inputs differ in dtype: {dtype} and {other}");
    }
    Ok(dtype)
}
