//! Tensors from a shape and a rule.

use tensorscope_base::{DType, Scalar, ensure, error};
use tensorscope_core::{Context, Dims, List, Tensor, shape};
use tensorscope_ops::creation;

use crate::bridge::OpName;

bridge! {
    class CreationCalls;

    /// Returns the number of elements.
    fn check_shape(_op: OpName, shape: &[i64]) -> i64 {
        let size = shape::byte_size(DType::UInt8, &shape::from_signed(shape)?);
        Ok(size.map_err(|_| error!("the size of {shape:?} overflows 64 bits"))? as i64)
    }

    fn zeros(ctx: &Context, _op: OpName, dtype: DType, shape: &[i64]) -> Tensor {
        ctx.zeros(dtype, &shape::from_signed(shape)?)
    }

    fn full(ctx: &Context, _op: OpName, value: Scalar, dtype: DType, shape: &[i64]) -> Tensor {
        creation::full(ctx, value, dtype, &shape::from_signed(shape)?)
    }

    fn arange(ctx: &Context, start: Scalar, stop: Scalar, step: Scalar, dtype: DType) -> Tensor {
        creation::arange(ctx, [start, stop, step], dtype)
    }

    fn linspace(ctx: &Context, start: f64, stop: f64, count: i64, endpoint: bool, dtype: DType) -> Tensor {
        creation::linspace(ctx, start, stop, count, endpoint, dtype)
    }

    fn eye(ctx: &Context, dtype: DType, rows: i64, columns: i64, k: i64) -> Tensor {
        let shape = shape::from_signed(&[rows, columns])?;
        creation::eye(ctx, [shape[0], shape[1]], k, dtype)
    }

    fn triangle(ctx: &Context, _op: OpName, x: &Tensor, k: i64, upper: bool) -> Tensor {
        creation::triangle(ctx, x, k, upper)
    }

    fn meshgrid(ctx: &Context, coordinates: &[Tensor], cartesian: bool) -> List<Tensor> {
        creation::meshgrid(ctx, coordinates, cartesian)
    }

    /// The dtypes come as ordinals.
    fn result_type(dtypes: &[i32]) -> DType {
        ensure!(!dtypes.is_empty(), "there are no dtypes");
        Ok(DType::common(dtypes.iter().map(|&code| DType::ALL[code as usize])))
    }

    fn broadcast_shapes(left: &[i64], right: &[i64]) -> Dims {
        let shape = shape::broadcast(&shape::from_signed(left)?, &shape::from_signed(right)?)?;
        shape::byte_size(DType::UInt8, &shape).map(|_| shape)
    }
}
