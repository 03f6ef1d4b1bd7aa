//! Result dtypes and refusals, as NumPy 2.4 with ml_dtypes gives them.

use tensorscope_base::testing::REAL_DTYPES;

use super::*;

/// NumPy's letter for each dtype, in the order of `REAL_DTYPES`.
const CODES: &str = "?bhilBHILeEfd";
const FLOATS: &str = "eefddefddeEfd";
const BOOLS: &str = "?????????????";

/// The result's letter for an operand of each dtype, or a dash for a refusal.
fn row(op: impl Fn(&Context, &Tensor) -> Result<Tensor>) -> String {
    let fixture = Fixture::with(1, 1 << 20);
    let ctx = &fixture.ctx();
    let code = |dtype| {
        // The second size is too large for the short way.
        let [small, large] = [1, 9000].map(|len| {
            let result = op(ctx, &ctx.zeros(dtype, &[len]).unwrap());
            result.map_or('-', |result| CODES.as_bytes()[result.dtype() as usize].into())
        });
        assert_eq!(small, large);
        small
    };
    REAL_DTYPES.into_iter().map(code).collect()
}

#[test]
fn functions_of_one_operand() {
    use UnaryOp::*;
    for &op in UnaryOp::ALL {
        let expected = match op {
            Abs | Ceil | Floor | Trunc => CODES,
            Negative | Positive | Sign => "-bhilBHILeEfd",
            Conj | Square | Reciprocal => "bbhilBHILeEfd",
            Round => "ebhilBHILeEfd",
            BitwiseInvert => "?bhilBHIL----",
            IsFinite | IsInf | IsNan | Signbit | LogicalNot => BOOLS,
            _ => FLOATS,
        };
        assert_eq!(row(|ctx, x| unary(ctx, op, x)), expected, "{op:?}");
    }
}

#[test]
fn functions_of_two_operands() {
    use BinaryOp::*;
    for &op in BinaryOp::ALL {
        // With the same dtype, an int8, the integer 300, and the float 1.5.
        let expected = match op {
            Add | Multiply | Maximum | Minimum => {
                [CODES, "bbhilhildeEfd", "l-hil-HILeEfd", "dddddddddeEfd"]
            }
            Subtract => ["-bhilBHILeEfd", "bbhilhildeEfd", "l-hil-HILeEfd", "dddddddddeEfd"],
            FloorDivide | Remainder | Pow => {
                ["bbhilBHILeEfd", "bbhilhildeEfd", "l-hil-HILeEfd", "dddddddddeEfd"]
            }
            Divide => ["dddddddddeEfd"; 4],
            Atan2 | Hypot | LogAddExp | CopySign | NextAfter => {
                [FLOATS, FLOATS, "defddefddeEfd", "dddddddddeEfd"]
            }
            BitwiseAnd | BitwiseOr | BitwiseXor => {
                ["?bhilBHIL----", "bbhilhil-----", "l-hil-HIL----", "-------------"]
            }
            BitwiseLeftShift | BitwiseRightShift => {
                ["bbhilBHIL----", "bbhilhil-----", "l-hil-HIL----", "-------------"]
            }
            _ => [BOOLS; 4],
        };
        let actual = [
            row(|ctx, x| binary(ctx, op, x, x)),
            row(|ctx, x| binary(ctx, op, x, &ctx.zeros(DType::Int8, &[])?)),
            row(|ctx, x| binary(ctx, op, x, Scalar::Int(300))),
            row(|ctx, x| binary(ctx, op, Scalar::Float(1.5), x)),
        ];
        assert_eq!(actual, expected, "{op:?}");
    }
}

#[test]
fn functions_of_three_operands() {
    let clipped = |min, max| {
        row(|ctx, x| clip(ctx, x, Some(Scalar::Int(min).into()), Some(Scalar::Int(max).into())))
    };
    assert_eq!(clipped(-1000, 1000), "lbhilBHILeEfd");
    assert_eq!(clipped(300, 400), "l-hil-HILeEfd");
    assert_eq!(clipped(-5, -1), "lbhil----eEfd");
    assert_eq!(row(|ctx, x| select(ctx, x, x, Scalar::Int(300))), "lbhilBHILeEfd");
    assert_eq!(row(|ctx, x| select(ctx, x, Scalar::Int(1), Scalar::Float(0.0))), "d".repeat(13));
}

#[test]
fn a_result_is_stored_in_place_only_in_its_own_kind_or_a_higher_one() {
    let in_place = |op, dtype| {
        row(|ctx, x| binary_in_place(ctx, op, x, &ctx.zeros(dtype, &[])?).map(|()| x.clone()))
    };
    assert_eq!(in_place(BinaryOp::Add, DType::Int64), "-bhil----eEfd");
    assert_eq!(in_place(BinaryOp::Add, DType::UInt64), "-----BHILeEfd");
    assert_eq!(in_place(BinaryOp::Add, DType::Float64), "---------eEfd");
    assert_eq!(in_place(BinaryOp::Divide, DType::Bool), "---------eEfd");
}
