//! A network's dense layers.

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::nn::{
    self, Activation, Attention, Causality, Linear, LinearEpilogue, Normalization, SoftmaxKind,
    Weight,
};

bridge_enum!(Causality);

bridge! {
    class NnCalls of reals;

    fn linear(ctx: &Context, x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Tensor {
        apply_weight(ctx, x, Weight::Plain(weight.into()), bias)
    }

    fn embedding(ctx: &Context, indices: &Tensor, weight: &Tensor) -> Tensor {
        nn::embedding(ctx, indices, weight)
    }

    /// A `scale` of NaN stands for the default.
    fn attention(
        ctx: &Context, query: &Tensor, key: &Tensor, value: &Tensor, mask: Option<&Tensor>,
        scale: f64, causality: Causality, grouped: bool
    ) -> Tensor {
        let scale = Some(scale).filter(|scale| !scale.is_nan());
        Attention { scale, causality, grouped, ..Attention::default() }
            .apply(ctx, [query, key, value], mask)
    }

    fn softmax(ctx: &Context, x: &Tensor, axis: i32) -> Tensor {
        along(ctx, SoftmaxKind::Plain, x, axis)
    }

    fn log_softmax(ctx: &Context, x: &Tensor, axis: i32) -> Tensor {
        along(ctx, SoftmaxKind::Log, x, axis)
    }

    fn layer_norm(
        ctx: &Context, x: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor {
        Normalization::spanning(x, true, [weight, bias], epsilon)?.apply(ctx, x)
    }

    fn rms_norm(ctx: &Context, x: &Tensor, weight: Option<&Tensor>, epsilon: f64) -> Tensor {
        Normalization::spanning(x, false, [weight, None], epsilon)?.apply(ctx, x)
    }

    fn group_norm(
        ctx: &Context, x: &Tensor, groups: i32, weight: Option<&Tensor>, bias: Option<&Tensor>,
        epsilon: f64
    ) -> Tensor {
        nn::group_norm(ctx, x, groups.into(), [weight, bias], epsilon)
    }

    fn instance_norm(
        ctx: &Context, x: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor {
        nn::instance_norm(ctx, x, [weight, bias], epsilon)
    }

    fn relu(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::Relu, x)
    }

    fn leaky_relu(ctx: &Context, x: &Tensor, slope: f64) -> Tensor {
        nn::activate(ctx, Activation::LeakyRelu(slope), x)
    }

    fn elu(ctx: &Context, x: &Tensor, alpha: f64) -> Tensor {
        nn::activate(ctx, Activation::Elu(alpha), x)
    }

    fn gelu(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::Gelu, x)
    }

    fn gelu_tanh(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::GeluTanh, x)
    }

    fn silu(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::Silu, x)
    }

    fn sigmoid(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::Sigmoid, x)
    }

    fn hard_sigmoid(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::HardSigmoid { slope: 1.0 / 6.0, offset: 0.5 }, x)
    }

    fn hard_swish(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::HardSwish, x)
    }

    fn softplus(ctx: &Context, x: &Tensor) -> Tensor {
        nn::activate(ctx, Activation::Softplus, x)
    }
}

pub(super) fn apply_weight(
    ctx: &Context,
    x: &Tensor,
    weight: Weight,
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    let epilogue = LinearEpilogue { bias: bias.map(Into::into), ..LinearEpilogue::default() };
    Linear { x: x.into(), weight, epilogue }.run(ctx)
}

/// PyTorch lets a scalar count as having one axis.
fn along(ctx: &Context, kind: SoftmaxKind, x: &Tensor, axis: i32) -> Result<Tensor> {
    let axis = shape::axis(axis.into(), x.rank().max(1))?;
    nn::softmax(ctx, kind, x, axis..x.rank().min(axis + 1))
}
