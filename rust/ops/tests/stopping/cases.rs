//! Ops that take long, in the shapes that leave them the fewest tasks.

use tensorscope_base::DType::{self, *};
use tensorscope_base::{Result, Scalar};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{self, BinaryOp};
use tensorscope_ops::fft::TransformKind;
use tensorscope_ops::linalg::{self, MatrixNorm};
use tensorscope_ops::nn::{
    self, Attention, IntegerMatmul, Linear, LinearEpilogue, Normalization, Quantized, SoftmaxKind,
    Weight,
};
use tensorscope_ops::padding::{PadMode, pad};
use tensorscope_ops::product::{BlockFormat, PackedWeight};
use tensorscope_ops::random::{self, RandomStream};
use tensorscope_ops::reduce::{self, Axes, Cumulative};
use tensorscope_ops::spatial::{
    self, Convolution, ConvolutionEpilogue, Filter, FilterShape, IndexOrder, Pooling, ResizeMode,
    Sliding,
};
use tensorscope_ops::{creation, indexing, joining, movement, order, repeating, views};

/// The elements of an op whose time is bounded by its memory.
const LONG: usize = 1 << 23;
/// The elements of a broadcast view that would take hours to read.
const ENDLESS: usize = 1 << 44;

pub type StoppingCase = (&'static str, fn(&Context) -> Result<()>);

macro_rules! cases {
    ($ctx:ident; $($name:literal => $op:expr,)*) => {
        &[$(($name, |$ctx| $op.map(drop))),*]
    };
}

pub const CASES: &[StoppingCase] = cases! { ctx;
    "sum of a view" => reduce::sum(ctx, &ones(ctx, Float32, &[ENDLESS])?, Axes::ALL, None),
    "product of a view" => reduce::prod(ctx, &ones(ctx, Float64, &[ENDLESS])?, Axes::ALL, None),
    "argmax of columns" => reduce::argmax(ctx, &ones(ctx, Int8, &[ENDLESS, 64])?, Axes::of(&[0])),
    "bincount" => order::bincount(ctx, &ones(ctx, Bool, &[8 * LONG])?, None, 0),
    "top 3 of a view" => order::top_k(ctx, &ones(ctx, Float32, &[ENDLESS])?, 3, 0, true),
    "top many" => order::top_k(ctx, &noise(ctx, &[2 * LONG])?, LONG as i64 / 16, 0, true),
    "sort" => order::sort(ctx, &noise(ctx, &[LONG / 2])?, 0, false),
    "argsort" => order::argsort(ctx, &noise(ctx, &[LONG / 4])?, 0, false),
    "unique" => order::unique_all(ctx, &noise(ctx, &[LONG / 4])?),
    "median" => order::median(ctx, &noise(ctx, &[LONG])?, Axes::ALL),
    "many quantiles" => {
        order::quantiles(ctx, &noise(ctx, &[9])?, &noise(ctx, &[LONG / 4])?, Axes::ALL)
    },
    "running sum" => {
        reduce::cumulative_sum(ctx, &ones(ctx, Float16, &[2 * LONG])?, Cumulative::default())
    },
    "differences" => reduce::diff(ctx, &noise(ctx, &[1 << 19])?, 0, 1 << 18, None, None),
    "permutation" => random::permutation(ctx, STREAM, LONG),
    "power" => elementwise::binary(ctx, BinaryOp::Pow, &noise(ctx, &[LONG])?, Scalar::Float(0.3)),
    "concat" => {
        joining::concat(ctx, &[ones(ctx, Int8, &[1])?, ones(ctx, Float16, &[8 * LONG])?], 0)
    },
    "pad" => pad(ctx, &noise(ctx, &[5])?, &[LONG as i64], &[0], PadMode::Reflect),
    "triangle" => creation::triangle(ctx, &ones(ctx, Int8, &[2 * LONG, 2])?, 0, true),
    "repeat" => {
        repeating::repeat_each(ctx, &ones(ctx, Int8, &[LONG])?, &ones(ctx, Int8, &[1])?, None)
    },
    "take of a long row" => {
        indexing::take(ctx, &ones(ctx, Int8, &[2, 32 * LONG])?, &ones(ctx, Int64, &[1])?, 0)
    },
    "embedding of a long row" => {
        nn::embedding(ctx, &ones(ctx, Int64, &[1])?, &ones(ctx, Int8, &[2, 32 * LONG])?)
    },
    "dot product" => product(ctx, Float32, [1, ENDLESS, 1]),
    "deep product" => product(ctx, Float32, [48, ENDLESS, 48]),
    "tall product" => product(ctx, Int64, [1 << 14, 1 << 20, 64]),
    "small products" => {
        let matrices = noise(ctx, &[40, 40])?.broadcast_to(&[LONG / 256, 40, 40])?;
        linalg::matmul(ctx, &matrices, &matrices)
    },
    "einsum" => {
        let left = ones(ctx, Float32, &[9, ENDLESS])?;
        linalg::einsum(ctx, "ij,kj->ik", &[left.clone(), left])
    },
    "singular values of many" => {
        let matrices = noise(ctx, &[40, 40])?.broadcast_to(&[3000, 40, 40])?;
        linalg::matrix_norm(ctx, &matrices, MatrixNorm::Nuclear, false)
    },
    "inverse" => linalg::inv(ctx, &noise(ctx, &[1500, 1500])?),
    "qr" => linalg::qr(ctx, &noise(ctx, &[1500, 1500])?, false).map(|[q, _]| q),
    "spectra" => {
        let signals = noise(ctx, &[1009])?.broadcast_to(&[5000, 1009])?;
        tensorscope_ops::fft::along(ctx, &signals, 1, TransformKind::Forward, 1009, 1.0)
    },
    "attention with one head" => {
        let keys = ones(ctx, Float32, &[ENDLESS, 64])?;
        Attention::default().apply(ctx, [&noise(ctx, &[4, 64])?, &keys, &keys], None)
    },
    "packed linear" => linear(ctx, &PackedWeight::of_floats(ctx, &ones(ctx, Float32, &[64, LONG / 64])?)?),
    "quantised linear" => {
        let (weight, format) = (ones(ctx, Float32, &[64, LONG / 64])?, BlockFormat::new(4, 32, true)?);
        linear(ctx, &PackedWeight::quantize(ctx, &weight, format, true)?)
    },
    "integer product" => {
        let left = ones(ctx, UInt8, &[256, LONG / 32])?;
        let right = ones(ctx, Int8, &[LONG / 32, 64])?;
        let [left, right] = [&left, &right].map(|it| Quantized { values: it.into(), zero_point: None });
        IntegerMatmul { left, right }.run(ctx, None)
    },
    "softmax of one row" => {
        nn::softmax(ctx, SoftmaxKind::Plain, &ones(ctx, Float16, &[2 * LONG])?, 0..1)
    },
    "norm of one row" => {
        let x = ones(ctx, Float16, &[2 * LONG])?;
        Normalization::spanning(&x, true, [Some(&x), Some(&x)], 1e-5)?.apply(ctx, &x)
    },
    "norm of one group" => {
        nn::group_norm(ctx, &ones(ctx, Float16, &[1, 2, LONG])?, 1, [None; 2], 1e-5)
    },
    "long convolution" => convolve(ctx, &[1, 1, 41_000], &[256, 1, 40_000]),
    "wide convolution" => convolve(ctx, &[1, 512, 66, 66], &[512, 512, 3, 3]),
    "tall pooling" => pool(ctx, &[ENDLESS, 8], &[ENDLESS as i64, 2]),
    "long pooling" => pool(ctx, &[1 << 21], &[1 << 20]),
    "pooling with indices" => {
        let pooling = Pooling::new(&[ENDLESS], &[ENDLESS as i64], &[Sliding::default()])?;
        let x = ones(ctx, Float32, &[ENDLESS])?;
        spatial::max_pool_with_indices(ctx, &x, &pooling, IndexOrder::RowMajor)
    },
    "shrinking to one" => ResizeMode::Cubic.plan(Float32, &[LONG], &[1], false, true)?
        .run(ctx, &ones(ctx, Float32, &[LONG])?),
    "transposed copy" => {
        movement::copy(ctx, &views::transpose(&noise(ctx, &[LONG / 1024, 1024])?)?)
    },
};

const STREAM: RandomStream = RandomStream { seed: 1, draw: 0 };

/// A view of one element.
pub fn ones(ctx: &Context, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    ctx.scalar(Scalar::Int(1), dtype)?.broadcast_to(shape)
}

pub fn noise(ctx: &Context, shape: &[usize]) -> Result<Tensor> {
    random::uniform(ctx, STREAM, [0.0, 1.0], Float32, shape)
}

fn product(ctx: &Context, dtype: DType, [rows, depth, cols]: [usize; 3]) -> Result<Tensor> {
    linalg::matmul(ctx, &ones(ctx, dtype, &[rows, depth])?, &ones(ctx, dtype, &[depth, cols])?)
}

fn linear(ctx: &Context, weight: &PackedWeight) -> Result<Tensor> {
    let x = &ones(ctx, Float32, &[256, weight.shape().sides()[1]])?;
    Linear { x: x.into(), weight: Weight::Packed(weight), epilogue: LinearEpilogue::default() }
        .run(ctx)
}

fn convolve(ctx: &Context, input: &[usize], weight: &[usize]) -> Result<Tensor> {
    let shape = FilterShape::new(ctx.isa(), Float32, weight, 1, false)?;
    let filter = Filter::pack(ctx, shape, &ones(ctx, Float32, weight)?)?;
    let sliding = vec![Sliding::default(); input.len() - 2];
    let x = ones(ctx, Float32, input)?;
    Convolution::new(filter.shape(), input, &sliding)?.run(
        ctx,
        &x,
        &filter,
        ConvolutionEpilogue::default(),
    )
}

fn pool(ctx: &Context, input: &[usize], window: &[i64]) -> Result<Tensor> {
    let pooling = Pooling::new(input, window, &vec![Sliding::default(); input.len()])?;
    pooling.max(Float32)?.run(ctx, &ones(ctx, Float32, input)?)
}
