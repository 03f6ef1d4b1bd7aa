//! Random numbers. Java keeps each generator's state: its seed, and how many draws it has made.

use tensorscope_base::DType;
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::random::{self, RandomStream};

bridge! {
    class RandomCalls;

    fn uniform(
        ctx: &Context, seed: i64, draw: i64, low: f64, high: f64, dtype: DType, shape: &[i64]
    ) -> Tensor {
        random::uniform(ctx, stream(seed, draw), [low, high], dtype, &shape::from_signed(shape)?)
    }

    fn normal(
        ctx: &Context, seed: i64, draw: i64, mean: f64, std: f64, dtype: DType, shape: &[i64]
    ) -> Tensor {
        random::normal(ctx, stream(seed, draw), [mean, std], dtype, &shape::from_signed(shape)?)
    }

    fn integers(
        ctx: &Context, seed: i64, draw: i64, low: i64, high: i64, dtype: DType, shape: &[i64]
    ) -> Tensor {
        random::integers(ctx, stream(seed, draw), [low, high], dtype, &shape::from_signed(shape)?)
    }

    fn permutation(ctx: &Context, seed: i64, draw: i64, length: i64) -> Tensor {
        random::permutation(ctx, stream(seed, draw), shape::from_signed(&[length])?[0])
    }
}

fn stream(seed: i64, draw: i64) -> RandomStream {
    RandomStream { seed: seed.cast_unsigned(), draw: draw.cast_unsigned() }
}
