use tensorscope_base::ErrorKind;
use tensorscope_base::testing::REAL_DTYPES;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Layout, shape};

use super::*;
use crate::linalg::{matmul, matmul_scratch, vecdot};

/// The triple loop, over operands of rank 2 or more.
fn naive<T: Element>(left: &Tensor, right: &Tensor, add_product: fn(T, T, T) -> T) -> Vec<T> {
    let ((a, &[m, k]), (b, &[_, n])) =
        (left.shape().split_last_chunk().unwrap(), right.shape().split_last_chunk().unwrap());
    let batch = shape::broadcast(a, b).unwrap();
    let whole = |tensor: &Tensor, matrix: [usize; 2]| {
        to_vec::<T>(&tensor.broadcast_to(&[&batch[..], &matrix].concat()).unwrap())
    };
    let (left, right) = (whole(left, [m, k]), whole(right, [k, n]));
    let mut sums = vec![T::default(); batch.iter().product::<usize>() * m * n];
    for (row, sums) in sums.chunks_mut(n.max(1)).enumerate() {
        for depth in 0..k {
            let (factor, values) = (left[row * k + depth], &right[(row / m * k + depth) * n..]);
            for (sum, &value) in sums.iter_mut().zip(values) {
                *sum = add_product(*sum, factor, value);
            }
        }
    }
    sums
}

fn check(fixture: &Fixture, left: &Tensor, right: &Tensor) {
    let dtype = matmul(&fixture.ctx(), left, right).unwrap().dtype();
    let expected: Vec<Scalar> = if dtype.is_integer() {
        let sums = naive::<u64>(left, right, |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
        sums.into_iter().map(Scalar::UInt).collect()
    } else {
        naive::<f64>(left, right, |sum, a, b| sum + a * b).into_iter().map(Scalar::Float).collect()
    };
    for ctx in fixture.each_isa() {
        let actual = matmul(&ctx, left, right).unwrap();
        let equal = with_element!(dtype, T => {
            to_vec::<T>(&actual).into_iter().eq(expected.iter().map(|&sum| T::from_scalar(sum)))
        });
        assert!(equal, "{left:?} by {right:?} with {}", ctx.isa().name());
    }
}

fn transposed(matrix: &Tensor) -> Tensor {
    matrix.with_layout(matrix.layout().permuted(&[1, 0])).unwrap()
}

#[test]
fn every_dtype_and_view_agrees_with_the_triple_loop() {
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    let ctx = fixture.ctx();
    for _ in 0..3000 {
        let dtype = random.pick(&REAL_DTYPES);
        let [m, k, n] = [(); 3].map(|()| {
            let (tiny, large) = (random.below(10), random.below(70));
            random.pick(&[1, tiny, tiny, large, large])
        });
        let batch: Vec<usize> = (0..random.below(3)).map(|_| random.pick(&[2, 3, 1])).collect();
        let mut operand = |matrix: [usize; 2]| {
            let own = batch.iter().skip(random.below(2)).map(|&len| random.pick(&[len, len, 1]));
            any_view(&ctx, dtype, &own.chain(matrix).collect::<Vec<_>>(), &mut random)
        };
        check(&fixture, &operand([m, k]), &operand([k, n]));
    }
}

#[test]
fn mixed_dtypes_promote() {
    let (fixture, mut random) = (Fixture::new(), Seeded(2));
    let ctx = fixture.ctx();
    for (a, b) in REAL_DTYPES.into_iter().flat_map(|a| REAL_DTYPES.map(|b| (a, b))) {
        for [m, k, n] in [[3, 3, 3], [1, 20, 19], [7, 9, 18]] {
            let mut small = || Scalar::Int(random.below(5) as i64);
            let left = filled(&ctx, a, &[m, k], &mut small);
            let right = filled(&ctx, b, &[k, n], &mut small);
            let promoted = a.promote(b);
            let expected = if promoted == DType::BFloat16 { DType::Float32 } else { promoted };
            assert_eq!(matmul(&ctx, &left, &right).unwrap().dtype(), expected);
            check(&fixture, &left, &right);
        }
    }
}

/// Shapes that cross each block size and the threshold for threads, for each method.
const LARGE: [[usize; 3]; 14] = [
    [131, 790, 211],
    [700, 20, 1100],
    [33, 390, 3100],
    [2, 9000, 5],
    [1, 300, 4201],
    [4201, 300, 1],
    [1, 9001, 70],
    [1, 1001, 1100],
    [1100, 1024, 1],
    [1, 70_001, 1],
    [200_003, 3, 3],
    [600, 1, 700],
    [3, 3, 200_706],
    [41, 40, 41],
];

#[test]
fn large_products_cross_every_block_boundary() {
    let (fixture, mut random) = (Fixture::new(), Seeded(3));
    let ctx = fixture.ctx();
    for [m, k, n] in LARGE {
        for flips in 0..4 {
            let other = random.pick(&[DType::Float64, DType::Float16, DType::Int8, DType::Int64]);
            for dtype in [DType::Float32, other] {
                let mut matrix = |[rows, cols]: [usize; 2], flip: bool| match flip {
                    true => transposed(&whole_numbers(&ctx, dtype, &[cols, rows], &mut random)),
                    false => whole_numbers(&ctx, dtype, &[rows, cols], &mut random),
                };
                check(&fixture, &matrix([m, k], flips & 1 != 0), &matrix([k, n], flips & 2 != 0));
            }
        }
    }
}

#[test]
fn a_matrix_meets_its_own_transpose() {
    let (fixture, mut random) = (Fixture::new(), Seeded(4));
    let x = whole_numbers(&fixture.ctx(), DType::Float32, &[290, 301], &mut random);
    check(&fixture, &transposed(&x), &x);
    check(&fixture, &x, &transposed(&x));
}

#[test]
fn the_columns_of_two_matrices_have_their_dot_products() {
    let (fixture, mut random) = (Fixture::new(), Seeded(5));
    let ctx = fixture.ctx();
    for shape @ [_, cols] in [[2, 16], [300, 1001], [5000, 17]] {
        for dtype in [DType::Float32, DType::Float64, DType::Int64] {
            let [a, b] = [(); 2].map(|()| whole_numbers(&ctx, dtype, &shape, &mut random));
            let mut sums = vec![0i64; cols];
            for (at, (a, b)) in to_vec::<i64>(&a).into_iter().zip(to_vec::<i64>(&b)).enumerate() {
                sums[at % cols] = sums[at % cols].wrapping_add(a.wrapping_mul(b));
            }
            assert!(to_vec::<i64>(&vecdot(&ctx, &a, &b, 0).unwrap()) == sums);
            assert!(
                to_vec::<i64>(&crate::linalg::einsum(&ctx, "ij,ij->j", &[a, b]).unwrap()) == sums
            );
        }
    }
}

#[test]
fn long_batches_are_shared_among_threads() {
    let (fixture, mut random) = (Fixture::new(), Seeded(4));
    for (count, side) in [(9001, 2), (9001, 3), (2001, 4), (301, 10), (1, 130)] {
        for dtype in [DType::Float32, DType::Float16, DType::UInt8, DType::Int64] {
            let mut dense =
                |cols| whole_numbers(&fixture.ctx(), dtype, &[count, side, cols], &mut random);
            check(&fixture, &dense(side), &dense(side));
            check(&fixture, &dense(side), &dense(1));
        }
        let mut operand =
            || any_view(&fixture.ctx(), DType::Float32, &[5, count, side, side], &mut random);
        check(&fixture, &operand(), &operand());
    }
}

#[test]
fn the_forecast_covers_the_partial_results_of_slabs() {
    let (inputs, fixture) = (Fixture::new(), Fixture::new());
    let [left, right] =
        [[1, 1024], [1024, 1100]].map(|shape| inputs.ctx().zeros(DType::Float32, &shape).unwrap());
    let ctx = fixture.ctx();
    let operands = [&left, &right].map(|operand| (operand.dtype(), operand.layout()));
    let forecast = matmul_scratch(&ctx, operands, DType::Float32).unwrap();
    let result = matmul(&ctx, &left, &right).unwrap();
    assert!(forecast > 0);
    assert_eq!(ctx.account().peak(), result.storage().charged_bytes() + forecast);
}

#[test]
fn rounding_is_small_and_the_same_for_any_number_of_threads() {
    let (fixtures, mut random) =
        ([1, 2, 7].map(|threads| Fixture::with(threads, 1 << 30)), Seeded(5));
    let ctx = fixtures[0].ctx();
    for [m, k, n] in LARGE.into_iter().chain(LARGE) {
        let [left, right] = [[m, k], [k, n]].map(|shape| {
            let values =
                filled(&ctx, DType::Float32, &shape, || Scalar::Float(random.signed_unit()));
            scattered(&ctx, &values, &mut random)
        });
        let results = fixtures
            .each_ref()
            .map(|fixture| to_vec::<f64>(&matmul(&fixture.ctx(), &left, &right).unwrap()));
        assert!(results[0] == results[1] && results[0] == results[2], "{left:?} by {right:?}");
        // The products' sizes add up to about k / 4.
        let bound = f64::from(f32::EPSILON) * k as f64;
        let exact = naive::<f64>(&left, &right, |sum, a, b| sum + a * b);
        assert!(exact.iter().zip(&results[0]).all(|(exact, sum)| (exact - sum).abs() <= bound));
    }
}

#[test]
fn infinities_stay_in_their_own_row_and_column() {
    let fixture = Fixture::new();
    for ctx in fixture.each_isa() {
        let mut values = [1.0f32; 49];
        values[48] = f32::INFINITY;
        let matrix = ctx.tensor(&values, &[7, 7]).unwrap();
        let expected = (0..49).map(|i| if i / 7 == 6 || i % 7 == 6 { f32::INFINITY } else { 7.0 });
        assert!(to_vec::<f32>(&matmul(&ctx, &matrix, &matrix).unwrap()).into_iter().eq(expected));
    }
}

#[test]
fn vectors_lose_their_axis() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let vector = ctx.tensor(&[1, 10], &[2]).unwrap();
    let stack = ctx.tensor(&[1, 2, 3, 4, 5, 6, 7, 8], &[2, 2, 2]).unwrap();
    let outcome = |result: Result<Tensor>| {
        result.map(|result| (result.shape().to_vec(), to_vec::<i32>(&result))).unwrap()
    };
    assert_eq!(outcome(matmul(&ctx, &vector, &vector)), (vec![], vec![101]));
    assert_eq!(outcome(matmul(&ctx, &stack, &vector)), (vec![2, 2], vec![21, 43, 65, 87]));
    assert_eq!(outcome(matmul(&ctx, &vector, &stack)), (vec![2, 2], vec![31, 42, 75, 86]));
    assert_eq!(outcome(vecdot(&ctx, &vector, &stack, -1)), (vec![2, 2], vec![21, 43, 65, 87]));
    assert_eq!(outcome(vecdot(&ctx, &stack, &vector, 0)), (vec![2, 2], vec![51, 62, 73, 84]));
    assert_eq!(outcome(vecdot(&ctx, &stack, &stack, 1)), (vec![2, 2], vec![10, 20, 74, 100]));
}

#[test]
fn bad_shapes_are_named() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let zeros = |shape: &[usize]| ctx.zeros(DType::Float32, shape).unwrap();
    let refusal = |a: &[usize], b: &[usize]| message(matmul(&ctx, &zeros(a), &zeros(b)));
    assert_eq!(refusal(&[3, 4], &[5, 6]), "[3, 4] by [5, 6]: 4 != 5");
    assert_eq!(refusal(&[3, 1], &[5]), "[3, 1] by [5]: 1 != 5");
    assert_eq!(refusal(&[], &[5]), "[] by [5]: each needs an axis; use multiply");
    assert_eq!(
        refusal(&[2, 1, 1], &[3, 1, 1]),
        "[2, 1, 1] by [3, 1, 1]: cannot broadcast [2] with [3]"
    );
    assert!(refusal(&[1 << 40, 0], &[0, 1 << 40]).contains("overflows"));
    assert_eq!(message(vecdot(&ctx, &zeros(&[2, 1]), &zeros(&[3]), -1)), "[2, 1] by [3]: 1 != 3");
}

#[test]
fn a_huge_operand_is_not_copied_and_any_limit_fails_cleanly() {
    let roomy = Fixture::new();
    let row = whole_numbers(&roomy.ctx(), DType::Float16, &[1 << 17], &mut Seeded(6));
    // Overlapping rows make 48 MiB of corpus from very little memory.
    let corpus = row.with_layout(Layout::from_axes([(384, 1), (1 << 16, 1)], 0)).unwrap();
    let queries = whole_numbers(&roomy.ctx(), DType::Float32, &[2, 384], &mut Seeded(7));
    let fits =
        (0..16).map(|step| match matmul(&Fixture::with(2, step << 17).ctx(), &queries, &corpus) {
            Ok(_) => true,
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::OutOfMemory(_)), "{error}");
                false
            }
        });
    let fits: Vec<bool> = fits.collect();
    assert!(fits.is_sorted() && !fits[0] && fits[15], "{fits:?}");
}
