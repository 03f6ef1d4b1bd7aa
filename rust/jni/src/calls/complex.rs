//! The parts of complex numbers.

use tensorscope_base::{Complex, DType, Scalar, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::complex;

use crate::bridge::OpName;

bridge! {
    class ComplexCalls;

    fn real(_ctx: &Context, x: &Tensor) -> Tensor {
        complex::real(x)
    }

    fn imag(ctx: &Context, x: &Tensor) -> Tensor {
        complex::imag(ctx, x)
    }

    fn angle(ctx: &Context, x: &Tensor) -> Tensor {
        complex::angle(ctx, x)
    }

    fn complex(ctx: &Context, real: &Tensor, imag: &Tensor) -> Tensor {
        complex::from_parts(ctx, real, imag)
    }

    fn scalar(ctx: &Context, _op: OpName, re: f64, im: f64, dtype: DType) -> Tensor {
        ensure!(dtype.is_complex(), "{dtype} is not a complex dtype");
        ctx.scalar(Scalar::Complex(Complex { re, im }), dtype)
    }
}
