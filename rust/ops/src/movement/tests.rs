use tensorscope_base::ErrorKind;
use tensorscope_base::testing::{REAL_DTYPES, Seeded};
use tensorscope_core::testing::{Fixture, scattered, to_vec};

use super::*;
use crate::elementwise::testing::{broadcastable, random_shape, random_tensor, two_views};

/// The elements as `astype` to `dtype` should give them, one at a time.
fn converted(tensor: &Tensor, dtype: DType) -> Vec<f64> {
    with_element!(dtype, T => to_vec::<T>(tensor).into_iter().map(Element::cast).collect())
}

#[test]
fn any_view_converts_to_any_dtype() {
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    let ctx = &fixture.ctx();
    for _ in 0..600 {
        let shape = random_shape(&mut random);
        let own = broadcastable(&shape, &mut random);
        let source = random_tensor(ctx, random.pick(&REAL_DTYPES), &own, &mut random);
        let source = source.broadcast_to(&shape).unwrap();
        let dtype = if random.below(2) == 0 { source.dtype() } else { random.pick(&REAL_DTYPES) };
        let result = astype(ctx, &source, dtype).unwrap();
        assert!(result.is_contiguous() && result.shape() == shape && result.dtype() == dtype);
        assert!(to_vec::<f64>(&result) == converted(&source, dtype), "{source:?} to {dtype}");
    }
}

#[test]
fn assignment_writes_the_view_and_nothing_else() {
    let (fixture, mut random) = (Fixture::new(), Seeded(2));
    let ctx = &fixture.ctx();
    for _ in 0..600 {
        let shape = random_shape(&mut random);
        let target = ctx.zeros(random.pick(&REAL_DTYPES), &shape).unwrap();
        let target = scattered(ctx, &target, &mut random);
        let dtype = if random.below(2) == 0 { target.dtype() } else { random.pick(&REAL_DTYPES) };
        let source = random_tensor(ctx, dtype, &broadcastable(&shape, &mut random), &mut random);
        check_assignment(ctx, &target, &source);
    }
}

#[test]
fn an_overlapping_source_is_read_before_it_is_written() {
    let (fixture, mut random) = (Fixture::new(), Seeded(3));
    let ctx = &fixture.ctx();
    for _ in 0..400 {
        let (target, source) = two_views(ctx, random.pick(&REAL_DTYPES), &mut random);
        check_assignment(ctx, &target, &source);
    }
}

fn check_assignment(ctx: &Context, target: &Tensor, source: &Tensor) {
    let span = Layout::row_major(&[target.layout().span().end as usize]);
    let storage = target.with_layout(span).unwrap();
    let mut expected = to_vec::<f64>(&storage);
    let values = converted(&source.broadcast_to(target.shape()).unwrap(), target.dtype());
    target.layout().offsets().zip(values).for_each(|(position, value)| expected[position] = value);
    assign(ctx, target, source).unwrap();
    assert!(to_vec::<f64>(&storage) == expected, "{source:?} into {target:?}");
}

#[test]
fn results_larger_than_the_cache_are_complete() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let (rows, columns) = (1531, 1409);
    let values: Vec<i64> = (0..rows * columns).map(|value| value as i64).collect();
    let matrix = ctx.tensor(&values, &[rows, columns]).unwrap();
    assert!(copy(ctx, &matrix).unwrap().as_slice() == Some(&values[..]));

    let transposed = matrix.with_layout(matrix.layout().permuted(&[1, 0])).unwrap();
    let result = astype(ctx, &transposed, DType::Float64).unwrap();
    let expected = (0..rows * columns).map(|at| (at % rows * columns + at / rows) as f64);
    assert!(result.as_slice::<f64>().unwrap().iter().copied().eq(expected));
}

#[test]
fn many_short_axes_are_permuted() {
    let (fixture, mut random) = (Fixture::new(), Seeded(4));
    let ctx = &fixture.ctx();
    let mut shape = [1; 64];
    shape.iter_mut().step_by(8).for_each(|len| *len = 2);
    let values: Vec<u8> = (0..=255).collect();
    let tensor = ctx.tensor(&values, &shape).unwrap();
    let mut axes: Vec<usize> = (0..64).collect();
    (1..64).for_each(|last| axes.swap(last, random.below(last + 1)));
    let permuted = tensor.with_layout(tensor.layout().permuted(&axes)).unwrap();
    assert_eq!(to_vec::<u8>(&copy(ctx, &permuted).unwrap()), to_vec::<u8>(&permuted));
}

#[test]
fn only_a_tensor_that_needs_it_is_made_contiguous() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let tensor = ctx.tensor(&[1i32, 2, 3, 4], &[2, 2]).unwrap();
    assert_eq!(contiguous(ctx, &tensor, DType::Int32).unwrap().as_ptr(), tensor.as_ptr());
    let column = contiguous(ctx, &tensor.narrow(1, 1, 1).unwrap(), DType::Int32).unwrap();
    assert_eq!(column.as_slice(), Some(&[2, 4][..]));
}

#[test]
fn bad_writes_are_refused_and_change_nothing() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let target = ctx.zeros(DType::UInt8, &[3]).unwrap();
    fill(ctx, &target.narrow(0, 1, 2).unwrap(), Scalar::Float(7.9)).unwrap();

    let error = fill(ctx, &target, Scalar::Int(256)).unwrap_err();
    assert_eq!(error.to_string(), "256 is out of range for uint8");
    let error = assign(ctx, &target, &ctx.zeros(DType::Int8, &[2, 3]).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "cannot broadcast [2, 3] to [3]");
    let error = fill(ctx, &target.broadcast_to(&[2, 3]).unwrap(), Scalar::Int(1)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::ReadOnly(_)));
    assert_eq!(to_vec::<u8>(&target), [0, 7, 7]);

    assign(ctx, &target, &ctx.tensor(&[4i64, 5, 6], &[1, 1, 3]).unwrap()).unwrap();
    assert_eq!(to_vec::<u8>(&target), [4, 5, 6]);
}
