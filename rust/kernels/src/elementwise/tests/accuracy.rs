//! The vector functions against scalar `f64` ones, across the whole range of each float.

use tensorscope_base::testing::Seeded;

use super::*;

/// The stated bound of the functions that work in wider lanes.
const WIDENED: f64 = 0.52;

type Reference = fn(f64) -> f64;

const UNARY: [(UnaryOp, Reference, f64); 19] = [
    (UnaryOp::Exp, libm::exp, 1.1),
    (UnaryOp::Log, libm::log, 1.0),
    (UnaryOp::Tanh, libm::tanh, 1.5),
    (UnaryOp::Erf, libm::erf, 1.5),
    (UnaryOp::Expm1, libm::expm1, WIDENED),
    (UnaryOp::Log1p, libm::log1p, WIDENED),
    (UnaryOp::Log2, libm::log2, 1.0),
    (UnaryOp::Log10, libm::log10, 1.0),
    (UnaryOp::Sin, libm::sin, WIDENED),
    (UnaryOp::Cos, libm::cos, WIDENED),
    (UnaryOp::Tan, libm::tan, WIDENED),
    (UnaryOp::Asin, libm::asin, WIDENED),
    (UnaryOp::Acos, libm::acos, WIDENED),
    (UnaryOp::Atan, libm::atan, WIDENED),
    (UnaryOp::Sinh, libm::sinh, WIDENED),
    (UnaryOp::Cosh, libm::cosh, WIDENED),
    (UnaryOp::Asinh, libm::asinh, WIDENED),
    (UnaryOp::Acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, WIDENED),
    (UnaryOp::Atanh, libm::atanh, WIDENED),
];

/// Special values, and small whole and half numbers.
fn edges() -> Vec<f64> {
    let sizes = [0.0, 5e-324, 1e-45, 1e-38, 0.5, 0.625, 1.0, 2.0, 2.5, 3.0, 88.72, 103.9, 709.78];
    let more = [745.1, 16_777_215.0, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    sizes.into_iter().chain(more).flat_map(|size| [size, -size]).collect()
}

/// The edges, then any bits at all, then the ranges in which the functions change most.
fn samples<T: Element>(count: usize, random: &mut Seeded) -> Vec<T> {
    let mut values: Vec<T> = edges().into_iter().map(Element::cast).collect();
    values.extend((0..count).map(|_| bytemuck::cast_slice::<u64, T>(&[random.bits()])[0]));
    for scale in [1e-4, 1.0, 2.0, 7.0, 110.0, 750.0, 1e7] {
        values.extend((0..count).map(|_| (scale * random.signed_unit()).cast::<T>()));
    }
    values
}

/// The error in units in the last place. Infinities, NaN and signs must be exactly right.
fn ulps<T: Element>(actual: T, exact: f64) -> f64 {
    let (actual, rounded) = (actual.cast::<f64>(), exact.cast::<T>().cast::<f64>());
    if actual.to_bits() == rounded.to_bits() || actual.is_nan() && exact.is_nan() {
        return 0.0;
    }
    if !actual.is_finite() || exact.is_nan() || actual.signum() != exact.signum() {
        return f64::INFINITY;
    }
    let unit = match size_of::<T>() {
        4 => f64::from((exact.abs() as f32).next_up() - exact.abs() as f32),
        _ => exact.abs().next_up() - exact.abs(),
    };
    if unit.is_finite() { (actual - exact).abs() / unit } else { f64::INFINITY }
}

fn check_unary<T: Element>(op: UnaryOp, reference: Reference, bound: f64) {
    let inputs = samples::<T>(20_000, &mut Seeded(op as u64));
    for isa in Isa::available() {
        for (x, actual) in inputs.iter().zip(run::<T, T>(op.kernel(T::DTYPE), isa, &[&inputs])) {
            let error = ulps(actual, reference(x.cast()));
            assert!(error <= bound, "{op:?}({x:?}) = {actual:?} is {error} ULP off on {isa:?}");
        }
    }
}

#[test]
fn float32_functions_keep_their_bounds() {
    for (op, reference, bound) in UNARY {
        check_unary::<f32>(op, reference, bound);
    }
}

#[test]
fn float64_vector_functions_keep_their_bounds() {
    for (op, reference, bound) in UNARY.into_iter().filter(|row| row.2 != WIDENED) {
        // Here the reference has an error of its own: up to 1 ULP, or 2 for `tanh`.
        check_unary::<f64>(op, reference, bound + if op == UnaryOp::Tanh { 2.0 } else { 1.0 });
    }
}

#[test]
fn float32_functions_of_two_operands_keep_their_bounds() {
    let mut random = Seeded(1);
    let (mut left, mut right) = pairs(&samples::<f32>(0, &mut random));
    let values = samples::<f32>(1000, &mut random);
    for _ in 0..100_000 {
        left.push(random.pick(&values));
        let exponent = random.pick(&values);
        right.push(random.pick(&[exponent, exponent.round()]));
    }
    let references = [libm::pow, libm::atan2, libm::hypot];
    for (op, reference) in [BinaryOp::Pow, BinaryOp::Atan2, BinaryOp::Hypot].iter().zip(references)
    {
        for isa in Isa::available() {
            let results = run::<f32, f32>(op.kernel(DType::Float32), isa, &[&left, &right]);
            for ((&a, &b), actual) in left.iter().zip(&right).zip(results) {
                let error = ulps(actual, reference(a.into(), b.into()));
                assert!(error <= WIDENED, "{op:?}({a:e}, {b:e}) = {actual:e} on {isa:?}");
            }
        }
    }
}

#[test]
fn whole_logarithms_are_exact() {
    for isa in Isa::available() {
        for (op, base, count) in [(UnaryOp::Log2, 2.0, 1000), (UnaryOp::Log10, 10.0, 23)] {
            let powers = std::iter::successors(Some(1.0), |power| Some(power * base));
            let powers: Vec<f64> = powers.take(count).collect();
            let logarithms = run::<f64, f64>(op.kernel(DType::Float64), isa, &[&powers]);
            assert!(logarithms.into_iter().eq((0..count).map(|whole| whole as f64)), "{op:?}");
        }
    }
}

#[test]
fn log_add_exp_neither_overflows_nor_loses_infinities() {
    let infinity = f64::INFINITY;
    let cases = [
        (0.0, 0.0, std::f64::consts::LN_2),
        (1000.0, 1001.0, 1001.3132616875182),
        (0.0, -50.0, 1.9287498479639178e-22),
        (-infinity, -infinity, -infinity),
        (infinity, infinity, infinity),
        (infinity, -infinity, infinity),
        (-infinity, 3.0, 3.0),
        (f64::NAN, infinity, f64::NAN),
    ];
    for isa in Isa::available() {
        for (a, b, expected) in cases {
            let kernel = BinaryOp::LogAddExp.kernel(DType::Float64);
            for actual in run::<f64, f64>(kernel, isa, &[&[a, b], &[b, a]]) {
                assert!(ulps(actual, expected) <= 1.0, "{a} and {b} give {actual} on {isa:?}");
            }
        }
    }
}

#[test]
fn log_add_exp_in_float32_survives_cancellation() {
    let (a, b) = (-2.0, -0.1);
    let exact = libm::log(libm::exp(f64::from(a)) + libm::exp(f64::from(b)));
    for isa in Isa::available() {
        let sum = run::<f32, f32>(BinaryOp::LogAddExp.kernel(DType::Float32), isa, &[&[a], &[b]]);
        assert!(ulps(sum[0], exact) <= WIDENED, "{sum:?} on {isa:?}");
    }
}

#[test]
fn a_result_depends_on_neither_its_place_nor_its_neighbours() {
    let mut random = Seeded(2);
    let values = samples::<f32>(30, &mut random);
    let inputs: Vec<f32> = (0..301).map(|_| random.pick(&values)).collect();
    for (op, isa) in UNARY.iter().flat_map(|row| Isa::available().map(|isa| (row.0, isa))) {
        let kernel = op.kernel(DType::Float32);
        for (&x, together) in inputs.iter().zip(run::<f32, f32>(kernel, isa, &[&inputs])) {
            let alone = run::<f32, f32>(kernel, isa, &[&[x; 16]])[0];
            assert_eq!(ulps(together, alone.into()), 0.0, "{op:?}({x:e}) on {isa:?}");
        }
    }
}
