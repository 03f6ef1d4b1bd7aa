use tensorscope_base::DType::{self, Float16, Float32, Int8};
use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::linalg::MatrixNorm;

use super::decomposition::squares;
use super::{Sample, SampleInputs};
use crate::bridge::{JavaAxes, OpName};
use crate::calls::linalg::*;

const ALL: JavaAxes = JavaAxes { list: None, keep_dims: false };

pub const SAMPLES: &[Sample] = &[
    ("matmul", |ctx, it| times(ctx, it, Float32, 20)),
    ("matmul", |ctx, it| times(ctx, it, Float16, 20)),
    ("matmul", |ctx, it| times(ctx, it, Int8, 1)),
    ("vecdot", |ctx, it| vecdot(ctx, &it.matrix(Float32), &it.matrix(Int8), -1).map(drop)),
    ("tensordot", |ctx, it| tensordot(ctx, &it.matrix(Float32), &it.matrix(Float32), 2).map(drop)),
    ("tensordot_axes", |ctx, it| {
        let x = it.matrix(Float32);
        tensordot_axes(ctx, OpName, &x, &x, &[1, 0], &[1, 0]).map(drop)
    }),
    ("outer", |ctx, it| outer(ctx, &it.matrix(Float32), &it.tensor(Float32, &[3])).map(drop)),
    ("einsum", |ctx, it| {
        einsum(ctx, "ij,ij,kj->i", &[Float32, Float16, Int8].map(|dtype| it.matrix(dtype)))
            .map(drop)
    }),
    ("matrix_transpose", |ctx, it| matrix_transpose(ctx, &it.matrix(Float32)).map(drop)),
    ("diagonal", |ctx, it| diagonal(ctx, &it.matrix(Float32), 1, 0, 1).map(drop)),
    ("outer_of_vectors", |ctx, it| {
        outer_of_vectors(ctx, OpName, &it.vector(Float32), &it.tensor(Int8, &[3])).map(drop)
    }),
    ("diag", |ctx, it| diag(ctx, &it.tensor(Float32, &[it.rows.min(it.columns)]), 2).map(drop)),
    ("kron", |ctx, it| kron(ctx, &it.matrix(Float32), &it.tensor(Int8, &[2, 2])).map(drop)),
    ("cross", |ctx, it| {
        cross(ctx, &it.tensor(Float32, &[it.rows, 3]), &it.tensor(Int8, &[3]), -1).map(drop)
    }),
    ("matrix_power", |ctx, it| matrix_power(ctx, &squares(it, Float32), -5).map(drop)),
    ("trace", |ctx, it| trace(ctx, &it.matrix(Float32), 1, 0, 1).map(drop)),
    ("vector_norm", |ctx, it| vector_norm(ctx, &it.matrix(Float32), ALL, 2.0).map(drop)),
    ("vector_norm", |ctx, it| vector_norm(ctx, &it.matrix(Int8), ALL, 3.0).map(drop)),
    ("matrix_norm", |ctx, it| {
        matrix_norm(ctx, &it.matrix(Float32), MatrixNorm::One as i32, false).map(drop)
    }),
    ("matrix_norm", |ctx, it| {
        let x = it.tensor(Float32, &[it.rows.max(it.columns), 3]);
        matrix_norm(ctx, &x, MatrixNorm::Nuclear as i32, false).map(drop)
    }),
];

fn times(ctx: &Context, it: &SampleInputs, dtype: DType, columns: usize) -> Result<()> {
    matmul(ctx, &it.matrix(dtype), &it.tensor(dtype, &[it.columns, columns])).map(drop)
}
