mod contractions;
mod matmul;
mod norms;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, Kind, Result, Scalar, with_element};
use tensorscope_core::testing::scattered;
use tensorscope_core::{Context, Tensor};

/// A row-major tensor. Floats are small whole numbers, so that their sums are exact in any order.
fn whole_numbers(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    filled(ctx, dtype, shape, || match dtype.kind() {
        Kind::Float => Scalar::Int(random.below(9) as i64 - 4),
        Kind::Bool => Scalar::Bool(random.below(8) == 0),
        _ => Scalar::UInt(random.bits()),
    })
}

fn filled(
    ctx: &Context,
    dtype: DType,
    shape: &[usize],
    mut next: impl FnMut() -> Scalar,
) -> Tensor {
    let mut tensor = ctx.uninit(dtype, shape).unwrap();
    with_element!(dtype, T => tensor.fresh::<T>().fill_with(|| T::from_scalar(next())));
    tensor
}

/// [`whole_numbers`] in any layout, now and then with an axis broadcast.
fn any_view(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    let mut stored = shape.to_vec();
    if !shape.is_empty() && random.below(8) == 0 {
        stored[random.below(shape.len())] = 1;
    }
    let tensor = whole_numbers(ctx, dtype, &stored, random);
    scattered(ctx, &tensor, random).broadcast_to(shape).unwrap()
}

fn message(result: Result<Tensor>) -> String {
    result.unwrap_err().to_string()
}
