//! The integer kernels against arithmetic that cannot overflow.

use tensorscope_base::testing::Seeded;
use tensorscope_base::{Bool, Scalar, with_element};

use super::*;

/// The result before it wraps, or nothing for an op that these tests do not cover.
fn reference(op: BinaryOp, a: i128, b: i128, bits: i128) -> Option<i128> {
    use BinaryOp::*;
    let floor = || if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) };
    let count = if (0..bits).contains(&b) { b } else { bits };
    Some(match op {
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        FloorDivide | Remainder if b == 0 => 0,
        FloorDivide => floor(),
        Remainder => a - floor() * b,
        Pow => a.wrapping_pow(b.try_into().ok()?),
        Maximum => a.max(b),
        Minimum => a.min(b),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Greater => (a > b).into(),
        GreaterEqual => (a >= b).into(),
        BitwiseAnd => a & b,
        BitwiseOr => a | b,
        BitwiseXor => a ^ b,
        BitwiseLeftShift => a << count,
        BitwiseRightShift => a >> count,
        _ => return None,
    })
}

fn check_integers<T: Element>() {
    let wrap = |value: i128| T::from_scalar(Scalar::Int(value as i64));
    let exact = |value: T| value.to_scalar().as_integer().unwrap();
    let (min, max) = T::DTYPE.integer_range().unwrap();
    let bits = 8 * size_of::<T>() as i128;
    let mut random = Seeded(1);
    let edges = [min, min + 1, max - 1, max, -7, -2, -1, 0, 1, 2, 3, 7, bits - 1, bits, bits + 1];
    let others = (0..64).map(|shift| i128::from(random.bits() as i64 >> shift));
    let (left, right) = pairs(&edges.into_iter().chain(others).map(wrap).collect::<Vec<_>>());

    for &op in BinaryOp::ALL.iter().filter(|&&op| reference(op, 1, 1, bits).is_some()) {
        for isa in Isa::available() {
            let (kernel, inputs) = (op.kernel(T::DTYPE), [&left[..], &right]);
            let results: Vec<T> = match op.rule() {
                Rule::Predicate => {
                    run::<T, Bool>(kernel, isa, &inputs).into_iter().map(Element::cast).collect()
                }
                _ => run(kernel, isa, &inputs),
            };
            for ((&a, &b), actual) in left.iter().zip(&right).zip(results) {
                let expected = reference(op, exact(a), exact(b), bits).map(wrap);
                let agrees = expected.is_none_or(|expected| actual == expected);
                assert!(agrees, "{op:?}({a:?}, {b:?}) = {actual:?} in {} on {isa:?}", T::DTYPE);
            }
        }
    }
}

#[test]
fn integer_ops_wrap_and_floor() {
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_integer()) {
        with_element!(dtype, T => check_integers::<T>());
    }
}

#[test]
fn any_nonzero_byte_is_true() {
    let (left, right) = pairs(&[0, 1, 2, 255].map(Bool));
    for &op in BinaryOp::ALL.iter().filter(|op| op.kernel(DType::Bool).is_some()) {
        let results = |left: &[Bool], right: &[Bool]| {
            run::<Bool, u8>(op.kernel(DType::Bool), Isa::best(), &[left, right])
        };
        let normal = |values: &[Bool]| values.iter().map(|it| it.get().into()).collect::<Vec<_>>();
        assert_eq!(results(&left, &right), results(&normal(&left), &normal(&right)), "{op:?}");
    }
}
