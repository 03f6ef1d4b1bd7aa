//! ONNX Runtime's quantised operators. The standard's are in `dense` and `spatial`.

mod bands;
mod bnb4;
mod channels_last;
mod fields;
mod gather;
mod n_bits;
mod products;
mod requantized;

use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::nn::{self, Activation};

use self::channels_last::ChannelsLastViews;
pub use self::fields::BitFields;
pub use self::gather::GatherBlocks;
pub use self::n_bits::{MatMulNBits, NBits};
pub use self::products::ScaledProduct;
pub(crate) use self::requantized::{Requantized, RequantizedSum};
use self::requantized::{RequantizedConcat, RequantizedMean, RequantizedWhere, requantized};
use super::dense::{self, Activate, ByteInputs, Softmax};
use super::elementwise::Binary;
use super::spatial::{ConvInteger, PoolOperator, PoolReduction};
use crate::framework::{Builder, Composed, Definition, MICROSOFT, built, composed};

const fn microsoft(name: &'static str, [least, most]: [usize; 2], build: Builder) -> Definition {
    Definition::new(name, 1, least..=most, build).in_domain(MICROSOFT)
}

pub(super) const DEFINITIONS: &[Definition] = &[
    microsoft("QuantizeLinear", [2, 3], dense::quantize),
    microsoft("DequantizeLinear", [2, 3], dense::dequantize),
    microsoft("MatMulIntegerToFloat", [4, 7], products::integer_to_float),
    microsoft("DynamicQuantizeMatMul", [3, 5], products::dynamic),
    microsoft("QGemm", [6, 9], products::gemm),
    microsoft("MatMulInteger16", [2, 2], |_| composed(products::MatMulInteger16)),
    microsoft("MatMulNBits", [3, 6], n_bits::matmul_n_bits),
    microsoft("MatMulBnb4", [3, 3], bnb4::matmul_bnb4),
    microsoft("GatherBlockQuantized", [3, 4], |spec| built(GatherBlocks::new(spec)?)),
    microsoft("QLinearAdd", [2, 8], |_| composed(RequantizedSum)),
    microsoft("QLinearMul", [2, 8], |_| requantized(2, Binary(BinaryOp::Multiply))),
    microsoft("QLinearSigmoid", [2, 5], |_| requantized(1, Activate(Activation::Sigmoid))),
    microsoft("QLinearLeakyRelu", [2, 5], |spec| {
        let slope = spec.float("alpha")?.unwrap_or(0.01);
        requantized(1, Activate(Activation::LeakyRelu(slope.into())))
    }),
    microsoft("QLinearSoftmax", [2, 5], |spec| {
        let opset = spec.int("opset")?.ok_or_else(|| spec.lacks("opset"))?;
        let axis = spec.int("axis")?.unwrap_or(-1);
        requantized(1, Softmax { kind: nn::SoftmaxKind::Plain, axis, flattens: opset < 13 })
    }),
    microsoft("QLinearAveragePool", [2, 5], |spec| {
        let counts_padding = spec.flag("count_include_pad", false)?;
        let pool = PoolOperator::new(spec, PoolReduction::Average { counts_padding })?;
        requantized(1, Composed(ChannelsLastViews::if_stated(spec, pool)?))
    }),
    microsoft("QLinearGlobalAveragePool", [5, 5], |spec| {
        let pool = PoolOperator::global(PoolReduction::Average { counts_padding: false });
        requantized(1, Composed(ChannelsLastViews::if_stated(spec, pool)?))
    }),
    microsoft("QLinearReduceMean", [2, 5], |spec| composed(RequantizedMean::new(spec)?)),
    microsoft("QLinearWhere", [9, 9], |_| composed(RequantizedWhere)),
    microsoft("QLinearConcat", [5, usize::MAX], |spec| composed(RequantizedConcat::new(spec)?)),
    microsoft("QLinearConv", [8, 9], |spec| {
        let convolution = ConvInteger::new(spec, ByteInputs::QLinear)?;
        composed(ChannelsLastViews::if_stated(spec, convolution)?)
    }),
    microsoft("NhwcMaxPool", [1, 1], |spec| {
        composed(ChannelsLastViews::always(PoolOperator::new(spec, PoolReduction::Max)?))
    }),
];
