//! Edge values and messages. Every expected value is NumPy's.

use BinaryOp::*;
use tensorscope_base::{bf16, f16};

use super::*;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn vector<T: Element>(ctx: &Context, values: &[T]) -> Tensor {
    ctx.tensor(values, &[values.len()]).unwrap()
}

#[test]
fn floats_divide_and_order_as_in_numpy() {
    let fixture = Fixture::new();
    let left = [1.0, -1.0, 0.0, INF, 1.0, -1.0, -7.0, 6.0, NAN, 2.0];
    let right = [0.0, 0.0, 0.0, 1.0, INF, INF, 2.0, -3.0, 2.0, NAN];
    let cases = [
        (FloorDivide, "[inf, -inf, NaN, NaN, 0.0, -1.0, -4.0, -2.0, NaN, NaN]"),
        (Remainder, "[NaN, NaN, NaN, NaN, 1.0, inf, 1.0, -0.0, NaN, NaN]"),
        (Maximum, "[1.0, 0.0, 0.0, inf, inf, inf, 2.0, 6.0, NaN, NaN]"),
        (Minimum, "[0.0, -1.0, 0.0, 1.0, 1.0, -1.0, -7.0, -3.0, NaN, NaN]"),
        (LogicalXor, "[1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]"),
    ];
    for ctx in &fixture.each_isa().collect::<Vec<_>>() {
        for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_float()) {
            let [a, b] = [left, right]
                .map(|values| crate::movement::astype(ctx, &vector(ctx, &values), dtype).unwrap());
            for (op, expected) in cases {
                assert_eq!(shown(&binary(ctx, op, &a, &b).unwrap()), expected, "{op:?} {dtype}");
            }
        }
    }
    // The quotient rounds to 10, but the float nearest 0.1 is a little more.
    let ctx = &fixture.ctx();
    let quotient = binary(ctx, FloorDivide, &vector(ctx, &[1.0]), Scalar::Float(0.1));
    assert_eq!(shown(&quotient.unwrap()), "[9.0]");
}

#[test]
fn the_next_float_is_that_of_the_dtype() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let halves = vector(ctx, &[0x3c00, 0xbc00, 0x8000, 0x7bff].map(f16::from_bits));
    let next = binary(ctx, NextAfter, &halves, Scalar::Float(INF)).unwrap();
    assert_eq!(next.as_slice::<u16>().unwrap(), [0x3c01, 0xbbff, 0x0001, 0x7c00]);
    let next = binary(ctx, NextAfter, &vector(ctx, &[bf16::ONE]), Scalar::Int(0)).unwrap();
    assert_eq!(next.as_slice::<u16>().unwrap(), [0x3f7f]);
}

#[test]
fn integers_compare_by_value() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let signed = vector(ctx, &[-1, i64::MAX, i64::MAX, 5]);
    let unsigned = vector(ctx, &[u64::MAX, 1 << 63, (1 << 63) - 2, 5]);
    let flags = |result: Result<Tensor>| to_vec::<u8>(&result.unwrap());
    assert_eq!(flags(binary(ctx, Less, &signed, &unsigned)), [1, 1, 0, 0]);
    assert_eq!(flags(binary(ctx, LessEqual, &unsigned, &signed)), [0, 0, 1, 1]);
    assert_eq!(flags(binary(ctx, Equal, &unsigned, &signed)), [0, 0, 0, 1]);

    let bytes = vector(ctx, &[0u8, 255]);
    assert_eq!(flags(binary(ctx, Equal, &bytes, Scalar::Int(-1))), [0, 0]);
    assert_eq!(flags(binary(ctx, Greater, &bytes, Scalar::Int(-1))), [1, 1]);
    assert_eq!(flags(binary(ctx, Greater, Scalar::Int(256), &bytes)), [1, 1]);
}

#[test]
fn a_scalar_is_rounded_to_the_dtype_of_the_op() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let tenth = vector(ctx, &[f16::from_f64(0.1)]);
    assert_eq!(shown(&binary(ctx, Equal, &tenth, Scalar::Float(0.1)).unwrap()), "[1.0]");
    assert_eq!(shown(&binary(ctx, LogicalAnd, &tenth, Scalar::Float(1e-30)).unwrap()), "[1.0]");
    let sum = binary(ctx, Add, &vector(ctx, &[0f32]), Scalar::Int((1 << 60) + (1 << 36) + 1));
    assert_eq!(to_vec::<i64>(&sum.unwrap()), [1 << 60]);
}

#[test]
fn powers_take_short_cuts_and_refuse_negative_integers() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let bases = vector(ctx, &[-0.0, -INF, 4.0]);
    let raised = |exponent| shown(&binary(ctx, Pow, &bases, Scalar::Float(exponent)).unwrap());
    assert_eq!(raised(0.5), "[-0.0, NaN, 2.0]");
    assert_eq!(raised(2.0), "[0.0, inf, 16.0]");
    assert_eq!(raised(-1.0), "[-inf, -0.0, 0.25]");
    assert_eq!(raised(3.0), "[-0.0, -inf, 64.0]");

    let integers = vector(ctx, &[2, -1]);
    let error = binary_in_place(ctx, Pow, &integers, &integers).unwrap_err().to_string();
    assert!(error.contains("negative powers, and int32[2] has one"), "{error}");
    assert_eq!(to_vec::<i32>(&integers), [2, -1]);
    assert!(binary(ctx, Pow, &integers, Scalar::Int(-1)).is_err());
    assert_eq!(binary(ctx, Pow, &vector::<i32>(ctx, &[]), Scalar::Int(-1)).unwrap().size(), 0);
}

#[test]
fn clipping_spreads_nan_and_prefers_the_upper_bound() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let x = vector(ctx, &[-5.0, 0.5, 5.0, NAN]);
    let bound = |value| Some(Scalar::Float(value).into());
    let clipped = |min, max| shown(&clip(ctx, &x, min, max).unwrap());
    assert_eq!(clipped(bound(0.0), bound(1.0)), "[0.0, 0.5, 1.0, NaN]");
    assert_eq!(clipped(bound(3.0), bound(1.0)), "[1.0, 1.0, 1.0, NaN]");
    assert_eq!(clipped(bound(NAN), bound(1.0)), "[NaN, NaN, NaN, NaN]");
    assert_eq!(clipped(None, bound(1.0)), "[-5.0, 0.5, 1.0, NaN]");
}

#[test]
fn closeness_is_measured_against_the_second_operand() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let actual = vector(ctx, &[9.0, 10.0, INF, INF, 1.0, NAN]);
    let expected = vector(ctx, &[10.0, 9.0, INF, -INF, INF, NAN]);
    for equal_nan in [false, true] {
        let tolerance = Tolerance { relative: 0.1, absolute: 0.0, equal_nan };
        let close = is_close(ctx, &actual, &expected, tolerance).unwrap();
        assert_eq!(to_vec::<u8>(&close), [1, 0, 1, 0, 0, equal_nan.into()]);
        assert_eq!(all_close(ctx, &actual, &actual, tolerance).unwrap(), equal_nan);
        let extremes = (vector(ctx, &[127i8]), vector(ctx, &[-128i8]));
        assert!(!all_close(ctx, &extremes.0, &extremes.1, tolerance).unwrap());
    }
}

#[test]
fn refusals_name_the_operands() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let (bytes, floats) = (vector(ctx, &[1u8, 2]), vector(ctx, &[1f32, 2.0, 3.0]));
    let column = ctx.zeros(DType::UInt8, &[2, 1]).unwrap();
    let errors = [
        binary(ctx, Add, &bytes, &floats).map(drop),
        binary(ctx, Add, &bytes, Scalar::Int(-1)).map(drop),
        binary(ctx, BitwiseOr, &floats, Scalar::Int(1)).map(drop),
        binary_in_place(ctx, Add, &bytes, &column),
        binary_in_place(ctx, Divide, &bytes, Scalar::Int(2)),
    ];
    let expected = [
        "cannot broadcast [2] with [3]",
        "-1 is out of range for uint8",
        "not defined on float32, the dtype of float32[3] with 1",
        "a result of shape [2, 2] does not fit uint8[2]",
        "a float64 result cannot be stored in uint8[2], which is of a lower kind",
    ];
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), expected);
    assert_eq!(to_vec::<u8>(&bytes), [1, 2]);
}
