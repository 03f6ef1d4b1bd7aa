use tensorscope_base::DType::{self, Complex128, Float32, Float64};
use tensorscope_base::Scalar;
use tensorscope_core::Tensor;
use tensorscope_ops::creation::eye;
use tensorscope_ops::elementwise::select;
use tensorscope_ops::linalg::MatrixNorm;

use super::{Sample, SampleInputs};
use crate::calls::decomposition::*;

pub const SAMPLES: &[Sample] = &[
    ("solve", |ctx, it| solve(ctx, &squares(it, Float32), &squares(it, Float64)).map(drop)),
    ("solve_triangular", |ctx, it| {
        solve_triangular(ctx, &squares(it, Float64), &squares(it, Float64), true).map(drop)
    }),
    ("cholesky_solve", |ctx, it| {
        cholesky_solve(ctx, &squares(it, Complex128), &squares(it, Float64), true).map(drop)
    }),
    ("inv", |ctx, it| inv(ctx, &squares(it, Float32)).map(drop)),
    ("det", |ctx, it| det(ctx, &squares(it, Complex128)).map(drop)),
    ("slogdet", |ctx, it| slogdet(ctx, &squares(it, Float32)).map(drop)),
    ("cholesky", |ctx, it| cholesky(ctx, &squares(it, Float32), true).map(drop)),
    ("lu", |ctx, it| lu(ctx, &squares(it, Float32)).map(drop)),
    ("qr", |ctx, it| qr(ctx, &oblong(it, Float32), false).map(drop)),
    ("svd", |ctx, it| svd(ctx, &oblong(it, Complex128), false).map(drop)),
    ("svd", |ctx, it| svd(ctx, &squares(it, Float32), true).map(drop)),
    ("svdvals", |ctx, it| svdvals(ctx, &oblong(it, Float32)).map(drop)),
    ("eigh", |ctx, it| eigh(ctx, &squares(it, Float32)).map(drop)),
    ("eigvalsh", |ctx, it| eigvalsh(ctx, &squares(it, Complex128)).map(drop)),
    ("eig", |ctx, it| eig(ctx, &squares(it, Float32)).map(drop)),
    ("eigvals", |ctx, it| eigvals(ctx, &squares(it, Complex128)).map(drop)),
    ("pinv", |ctx, it| pinv(ctx, &oblong(it, Float32), 1e-9).map(drop)),
    ("matrix_rank", |ctx, it| matrix_rank(ctx, &oblong(it, Float32), 0.0, false, 0.0).map(drop)),
    ("lstsq", |ctx, it| {
        let a = oblong(it, Float32);
        lstsq(ctx, &a, &it.tensor(Float32, &a.shape()[..1]), false, 0.0).map(drop)
    }),
    ("cond", |ctx, it| cond(ctx, &squares(it, Float32), MatrixNorm::One as i32).map(drop)),
];

/// Small, as a sweep makes a call for each of its products. `ops/tests/allowances.rs` goes further.
const SIDE: usize = 20;

/// Positive definite by either triangle: a great many tiny ones, or else one.
pub fn squares(it: &SampleInputs, dtype: DType) -> Tensor {
    let [count, side] = if it.rows > 1000 { [5000, 3] } else { [1, it.rows.min(SIDE)] };
    let diagonal = eye(&it.ctx, [side; 2], 0, DType::Bool).unwrap();
    select(&it.ctx, &diagonal, Scalar::Int(9999), &it.tensor(dtype, &[count, side, side])).unwrap()
}

fn oblong(it: &SampleInputs, dtype: DType) -> Tensor {
    it.tensor(dtype, &[it.rows, it.columns.min(if it.rows > 3 { SIDE } else { usize::MAX })])
}
