//! faer and rustfft take no heap that has not been charged, and their callers keep the promise.

use std::alloc::System;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, ErrorKind, Result, Scalar};
use tensorscope_core::memory::{Metered, measure};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::creation::eye;
use tensorscope_ops::elementwise::select;
use tensorscope_ops::fft::{self, FftNorm, FftOp, FourierSpec, TransformKind};
use tensorscope_ops::linalg;

#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

type Op = fn(&Context, &Tensor) -> Result<Vec<Tensor>>;

/// One for each routine of the numerics. Those from the fifth on need squares.
const DECOMPOSITIONS: [(&str, Op); 13] = [
    ("qr", |ctx, x| linalg::qr(ctx, x, false).map(Vec::from)),
    ("svd", |ctx, x| linalg::svd(ctx, x, false).map(Vec::from)),
    ("svdvals", |ctx, x| linalg::svdvals(ctx, x).map(|it| vec![it])),
    ("lu", |ctx, x| linalg::lu(ctx, x).map(Vec::from)),
    ("full svd", |ctx, x| linalg::svd(ctx, x, true).map(Vec::from)),
    ("solve", |ctx, x| linalg::solve(ctx, x, x).map(|it| vec![it])),
    ("triangular", |ctx, x| linalg::solve_triangular(ctx, x, x, true).map(|it| vec![it])),
    ("slogdet", |ctx, x| linalg::slogdet(ctx, x).map(Vec::from)),
    ("cholesky", |ctx, x| linalg::cholesky(ctx, x, false).map(|it| vec![it])),
    ("eigh", |ctx, x| linalg::eigh(ctx, x).map(Vec::from)),
    ("eigvalsh", |ctx, x| linalg::eigvalsh(ctx, x).map(|it| vec![it])),
    ("eig", |ctx, x| linalg::eig(ctx, x).map(Vec::from)),
    ("eigvals", |ctx, x| linalg::eigvals(ctx, x).map(|it| vec![it])),
];

const TRANSFORMS: [(&str, Op); 2] = [
    ("fft2", |ctx, x| {
        fft::transform(ctx, FftOp::Fft2, x, None, None, FftNorm::Ortho).map(|it| vec![it])
    }),
    ("irfft", |ctx, x| {
        fft::transform(ctx, FftOp::Irfft, x, Some(&[1009]), None, FftNorm::Backward)
            .map(|it| vec![it])
    }),
];

/// Random matrices whose diagonal outweighs the rest.
fn matrices(ctx: &Context, dtype: DType, shape: &[usize]) -> Tensor {
    let (mut random, mut x) = (Seeded(7), ctx.uninit(dtype, shape).unwrap());
    bytemuck::cast_slice_mut(x.fresh_bytes()).fill_with(|| random.below(2001) as f64 / 1e3 - 1.0);
    let &[rows, cols] = shape.last_chunk().unwrap();
    let diagonal = eye(ctx, [rows, cols], 0, DType::Bool).unwrap();
    select(ctx, &diagonal, Scalar::Int(2 * rows as i64), &x).unwrap()
}

fn values(results: Vec<Tensor>) -> Vec<Vec<tensorscope_base::Complex<f64>>> {
    results.iter().map(to_vec).collect()
}

#[test]
fn a_decomposition_takes_no_heap_and_little_stack_at_any_shape() {
    /// Handles of tensors, and the list of results.
    const FIXED: i64 = 4 << 10;
    let fixture = Fixture::with(1, 8 << 30);
    let ctx = &fixture.ctx();
    let sweep = || {
        let squares = [1, 2, 5, 16, 33, 64, 129, 290].map(|side| [side; 2]);
        for shape in squares.into_iter().chain([[700, 40], [40, 700], [150, 140], [1, 3000]]) {
            for dtype in [DType::Float64, DType::Complex128] {
                let (x, count) =
                    (matrices(ctx, dtype, &shape), if shape[0] == shape[1] { 13 } else { 4 });
                for (name, op) in &DECOMPOSITIONS[..count] {
                    // Something that the process does only once may fall in the first.
                    let [first, again] = [(); 2].map(|()| measure(|| drop(op(ctx, &x).unwrap())).1);
                    let is_fixed = first.peak <= 32 << 10 && again.peak <= FIXED;
                    assert!(is_fixed, "{name} of {x}: {first:?}, and then {again:?}");
                }
            }
        }
    };
    let thread = std::thread::Builder::new().stack_size(96 << 10);
    std::thread::scope(|scope| drop(thread.spawn_scoped(scope, sweep).unwrap()));
    assert!(measure(|| drop(std::hint::black_box(vec![0u8; 9000]))).1.peak > FIXED);
}

#[test]
fn a_transform_keeps_within_its_bound() {
    use TransformKind::*;
    // Primes, one beside each way to a convolution, and products with small and with large factors.
    let primes = [2003, 4099, 8191, 10_007, 12_289, 16_411, 32_771, 65_537, 131_101];
    let products =
        [4096, 1 << 17, 3usize.pow(10), 5usize.pow(7), 7usize.pow(6), 11usize.pow(5), 30_030];
    let awkward = [2 * 10_007, 6 * 4099, 13usize.pow(4), 251 * 257, 1009 * 128];
    let (mut random, mut tightest) = (Seeded(3), 0f64);
    let drawn: Vec<_> = (0..40).map(|_| 1 + random.below(40_000)).collect();
    for len in (1..=600).chain(primes).chain(products).chain(awkward).chain(drawn) {
        for (direction, is_double) in [Forward, Inverse, RealForward, RealInverse]
            .map(|it| [(it, false), (it, true)])
            .concat()
        {
            let transform = FourierSpec { direction, len, is_double };
            let (plan, planning) = measure(|| Box::new(transform.plan()));
            let workspace = plan.workspace_bytes() as i64;
            let most = planning.peak;
            assert!(most as u64 <= transform.bound(), "{transform:?}: {planning:?}");
            assert!(workspace as u64 <= transform.workspace_bound(), "{transform:?}: {workspace}");
            tightest = tightest.max(most as f64 / transform.bound() as f64);

            let width = (if is_double { 16 } else { 8 }) >> u8::from(direction == RealInverse);
            let (mut output, mut scratch) =
                (vec![0u64; 2 * len], vec![0u64; workspace as usize / 8]);
            let output =
                &mut bytemuck::cast_slice_mut(&mut output)[..transform.lengths()[1] * width];
            let run =
                || plan.run(&|it| it.fill(0), 0.5, output, bytemuck::cast_slice_mut(&mut scratch));
            assert_eq!(measure(run).1.peak, 0, "{transform:?}");
        }
    }
    println!("the tightest took {tightest:.2} of its bound");
    assert!(tightest > 0.25, "the bounds ask for four times too much");
}

#[test]
fn each_is_right_or_refused_at_every_limit_and_on_any_threads() {
    let roomy = Fixture::with(1, 8 << 30);
    let cases = [(DType::Float64, &[70, 70][..]), (DType::Complex128, &[300, 5, 5])];
    for (dtype, shape) in cases {
        let x = matrices(&roomy.ctx(), dtype, shape);
        for (name, op) in DECOMPOSITIONS.iter().chain(&TRANSFORMS) {
            let expected = values(op(&roomy.ctx(), &x).unwrap());
            let mut limits = std::iter::successors(Some(1u64 << 12), |it| Some(it + it / 4));
            let fits = |&limit: &u64| {
                let fixture = Fixture::with(3, limit);
                let outcome = op(&fixture.ctx(), &x).map(values).map_err(|it| it.into_kind());
                assert_eq!(fixture.ctx().account().used(), 0, "{name} under {limit}");
                match outcome {
                    Ok(actual) => {
                        assert!(actual == expected, "{name} of {x} differs under {limit}")
                    }
                    Err(ErrorKind::OutOfMemory(_)) if limit < 1 << 26 => return false,
                    Err(other) => panic!("{name} under {limit}: {other:?}"),
                }
                true
            };
            assert!(limits.find(fits).unwrap() > 1 << 12, "{name} was never refused");
        }
    }
}

#[test]
fn threads_that_share_one_matrix_change_nothing() {
    let [alone, several] = [1, 5].map(|threads| Fixture::with(threads, 8 << 30));
    let x = matrices(&alone.ctx(), DType::Float64, &[420, 420]);
    for (name, op) in &DECOMPOSITIONS[..10] {
        let [first, second] = [&alone, &several].map(|it| values(op(&it.ctx(), &x).unwrap()));
        assert!(first == second, "{name}");
    }
}
