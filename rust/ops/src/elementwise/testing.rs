//! Random operands for the tests of everything that runs on the driver.

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, with_element};
use tensorscope_core::testing::{random_layout, scattered};
use tensorscope_core::{Context, Tensor};

/// A shape that is now and then empty, of rank 0, of many tiles, or large enough for several tasks.
pub fn random_shape(random: &mut Seeded) -> Vec<usize> {
    let limit = if random.below(40) == 0 { 400_000 } else { 20_000 };
    let mut shape = Vec::new();
    for _ in 0..random.below(7) {
        let len = random.pick(&[1, 2, 2, 3, 3, 5, 16, 17, 67, 130, 701, 9001]);
        if shape.iter().product::<usize>() * len <= limit {
            shape.insert(random.below(shape.len() + 1), len);
        }
    }
    if random.below(40) == 0 {
        shape.insert(random.below(shape.len() + 1), 0);
    }
    shape
}

/// A shape that broadcasts to `shape`; half of the time, that one.
pub fn broadcastable(shape: &[usize], random: &mut Seeded) -> Vec<usize> {
    if random.below(2) == 0 {
        return shape.to_vec();
    }
    let kept = &shape[random.below(shape.len() + 1) / 2..];
    kept.iter().map(|&len| random.pick(&[1, len])).collect()
}

/// Small whole numbers, which every dtype holds, in a layout that is usually not row-major.
pub fn random_tensor(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    let tensor = random_row_major(ctx, dtype, shape, random);
    if random.below(3) == 0 { tensor } else { scattered(ctx, &tensor, random) }
}

fn random_row_major(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    let mut tensor = ctx.uninit(dtype, shape).unwrap();
    let bound = if dtype == DType::Bool { 2 } else { 100 };
    with_element!(dtype, T => tensor.fresh::<T>().fill_with(|| (random.below(bound) as u8).cast()));
    tensor
}

/// Two views of one storage, of which the second broadcasts to the first.
pub fn two_views(ctx: &Context, dtype: DType, random: &mut Seeded) -> (Tensor, Tensor) {
    let shape = random_shape(random);
    let first = random_layout(&shape, random);
    let mut second = first.clone();
    match random.below(4) {
        0 => {}
        1 => second.offset += 1,
        _ => second = random_layout(&broadcastable(&shape, random), random),
    }
    let len = first.span().end.max(second.span().end) as usize;
    let storage = random_row_major(ctx, dtype, &[len], random);
    (storage.with_layout(first).unwrap(), storage.with_layout(second).unwrap())
}
