//! Ops on random views, against a loop over single elements.

use std::iter::zip;

use tensorscope_base::testing::REAL_DTYPES;
use tensorscope_base::{ErrorKind, with_element};
use tensorscope_core::Layout;

use super::*;
use crate::elementwise::testing::{broadcastable, random_shape, random_tensor, two_views};

fn spread(tensor: &Tensor, shape: &[usize]) -> Vec<f64> {
    to_vec(&tensor.broadcast_to(shape).unwrap())
}

/// A whole number as `dtype` holds it: wrapped or rounded.
fn stored(value: f64, dtype: DType) -> f64 {
    with_element!(dtype, T => (value as i64).cast::<T>().cast())
}

fn any_number(random: &mut Seeded) -> DType {
    random.pick(&REAL_DTYPES[1..])
}

#[test]
fn operands_of_any_layout_and_dtype_meet_element_for_element() {
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    let contexts: Vec<Context> = fixture.each_isa().collect();
    for _ in 0..500 {
        let (ctx, whole) = (&random.pick(&contexts), random_shape(&mut random));
        let usual = any_number(&mut random);
        let [a, b, c] = [0; 3].map(|_| {
            let dtype = if random.below(3) == 0 { any_number(&mut random) } else { usual };
            random_tensor(ctx, dtype, &broadcastable(&whole, &mut random), &mut random)
        });
        let check = |result: Result<Tensor>, function: &dyn Fn(f64, f64, f64) -> f64| {
            let result = result.unwrap();
            let elements = zip(spread(&a, &whole), zip(spread(&b, &whole), spread(&c, &whole)));
            let expected = elements.map(|(a, (b, c))| stored(function(a, b, c), result.dtype()));
            assert!(result.is_contiguous());
            assert!(expected.eq(spread(&result, &whole)), "{a:?}, {b:?}, {c:?}");
        };
        let (seven, low, high) = (Scalar::Int(7), Some((&b).into()), Some((&c).into()));
        match random.below(6) {
            0 => check(binary(ctx, BinaryOp::Subtract, &a, &b), &|a, b, _| a - b),
            1 => check(binary(ctx, BinaryOp::Less, &a, &b), &|a, b, _| f64::from(a < b)),
            2 => check(binary(ctx, BinaryOp::Subtract, seven, &a), &|a, _, _| 7.0 - a),
            3 => check(unary(ctx, UnaryOp::Square, &a), &|a, _, _| a * a),
            4 => check(clip(ctx, &a, low, high), &|a, b, c| a.max(b).min(c)),
            _ => check(select(ctx, &a, &b, &c), &|a, b, c| if a == 0.0 { c } else { b }),
        }
    }
}

#[test]
fn in_place_ops_change_only_their_target_and_read_overlaps_first() {
    let (fixture, mut random) = (Fixture::new(), Seeded(2));
    let ctx = &fixture.ctx();
    for _ in 0..400 {
        let (target, mut other) = two_views(ctx, any_number(&mut random), &mut random);
        if target.dtype().is_float() && random.below(2) == 0 {
            other = random_tensor(ctx, any_number(&mut random), other.shape(), &mut random);
        }
        let span = Layout::row_major(&[target.layout().span().end as usize]);
        let storage = target.with_layout(span).unwrap();
        let mut expected = to_vec::<f64>(&storage);
        for (position, other) in zip(target.layout().offsets(), spread(&other, target.shape())) {
            expected[position] = stored(expected[position] - other, target.dtype());
        }
        binary_in_place(ctx, BinaryOp::Subtract, &target, &other).unwrap();
        assert!(to_vec::<f64>(&storage) == expected, "{target:?} -= {other:?}");
    }
}

#[test]
fn an_in_place_op_needs_memory_only_for_an_overlap() {
    let fixture = Fixture::with(2, 600_000);
    let ctx = &fixture.ctx();
    let values: Vec<i32> = (0..100_000).collect();
    let all = ctx.tensor(&values, &[values.len()]).unwrap();
    let [early, late] = [0, 1].map(|start| all.narrow(0, start, values.len() - 1).unwrap());
    let error = binary_in_place(ctx, BinaryOp::Add, &late, &early).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OutOfMemory(_)));
    assert!(all.as_slice() == Some(&values[..]));

    binary_in_place(ctx, BinaryOp::Add, &all, &all).unwrap();
    assert!(to_vec::<i32>(&all).into_iter().eq((0..200_000).step_by(2)));
}

#[test]
fn a_result_larger_than_the_cache_is_complete() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let (rows, columns) = (1531, 1409);
    let counting = |len, shape: &[usize]| ctx.tensor(&(0..len).collect::<Vec<i64>>(), shape);
    let (column, row) =
        (counting(rows, &[rows as usize, 1]), counting(columns, &[columns as usize]));
    let starts = binary(ctx, BinaryOp::Multiply, &column.unwrap(), Scalar::Int(columns)).unwrap();
    let positions = binary(ctx, BinaryOp::Add, &starts, &row.unwrap()).unwrap();
    assert!(positions.as_slice::<i64>().unwrap().iter().copied().eq(0..rows * columns));
}
