use tensorscope_base::DType::{Bool, Float16, Float32, Float64, Int32};

use tensorscope_ops::nn::Causality;

use super::Sample;
use crate::calls::nn::*;

pub const SAMPLES: &[Sample] = &[
    ("linear", |ctx, it| {
        let (weight, bias) = (it.tensor(Float16, &[20, it.columns]), it.tensor(Float16, &[20]));
        linear(ctx, &it.matrix(Float16), &weight, Some(&bias)).map(drop)
    }),
    ("embedding", |ctx, it| {
        embedding(ctx, &it.matrix(Int32), &it.tensor(Float32, &[100, 2])).map(drop)
    }),
    ("attention", |ctx, it| {
        let [query, key] = [it.rows, it.columns].map(|len| it.tensor(Float32, &[len, 4]));
        attention(ctx, &query, &key, &key, Some(&it.matrix(Bool)), f64::NAN, Causality::None, false)
            .map(drop)
    }),
    ("softmax", |ctx, it| softmax(ctx, &it.matrix(Float32), 0).map(drop)),
    ("log_softmax", |ctx, it| log_softmax(ctx, &it.matrix(Float16), 1).map(drop)),
    ("layer_norm", |ctx, it| {
        let weight = it.tensor(Float16, &[it.columns]);
        layer_norm(ctx, &it.matrix(Float16), Some(&weight), Some(&weight), 1e-5).map(drop)
    }),
    ("rms_norm", |ctx, it| rms_norm(ctx, &it.matrix(Float32), None, 1e-5).map(drop)),
    ("group_norm", |ctx, it| {
        let weight = it.tensor(Float32, &[it.columns]);
        group_norm(ctx, &it.matrix(Float32), 1, Some(&weight), None, 1e-5).map(drop)
    }),
    ("instance_norm", |ctx, it| {
        instance_norm(ctx, &it.tensor(Float64, &[1, it.rows, it.columns]), None, None, 1e-5)
            .map(drop)
    }),
    ("relu", |ctx, it| relu(ctx, &it.matrix(Int32)).map(drop)),
    ("leaky_relu", |ctx, it| leaky_relu(ctx, &it.matrix(Float32), 0.1).map(drop)),
    ("elu", |ctx, it| elu(ctx, &it.matrix(Float64), 1.0).map(drop)),
    ("gelu", |ctx, it| gelu(ctx, &it.matrix(Float16)).map(drop)),
    ("gelu_tanh", |ctx, it| gelu_tanh(ctx, &it.matrix(Float32)).map(drop)),
    ("silu", |ctx, it| silu(ctx, &it.matrix(Float32)).map(drop)),
    ("sigmoid", |ctx, it| sigmoid(ctx, &it.matrix(Float32)).map(drop)),
    ("hard_sigmoid", |ctx, it| hard_sigmoid(ctx, &it.matrix(Float32)).map(drop)),
    ("hard_swish", |ctx, it| hard_swish(ctx, &it.matrix(Float32)).map(drop)),
    ("softplus", |ctx, it| softplus(ctx, &it.matrix(Float32)).map(drop)),
];
