//! LU and Cholesky factors, and what they solve.

use std::f64::consts::LN_2;

use bytemuck::cast_slice_mut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{
    LltParams, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place,
    solve_upper_triangular_in_place,
};
use faer::traits::math_utils::{abs, from_f64, is_finite, mul, mul_real, zero};
use faer::{MatMut, MatRef, Par, Spec};
use tensorscope_base::Breakdown;

use super::{Decomposed, RealOrComplex, keep_lower, matrix, scaling};

pub fn lu_needs<T: RealOrComplex>(rows: usize, cols: usize, sides: usize) -> StackReq {
    let factoring = lu_in_place_scratch::<usize, T>(rows, cols, Par::Seq, Default::default());
    let column = StackReq::new::<T>(if sides > 0 { rows } else { 0 });
    StackReq::new::<usize>(2 * rows).and(factoring.or(column))
}

/// Factors `a` in place, and shows `visit` the factors, the row of `a` that each of their rows
/// stands for, and the number of exchanges.
fn factored<T: RealOrComplex, R>(
    mut a: MatMut<T>,
    stack: &mut MemStack,
    visit: impl FnOnce(MatRef<T>, &[usize], usize, &mut MemStack) -> R,
) -> R {
    let (mut orders, stack) = stack.make_with(2 * a.nrows(), |_| 0usize);
    let (order, inverse) = orders.split_at_mut(a.nrows());
    let (info, _) = lu_in_place(a.as_mut(), order, inverse, Par::Seq, stack, Default::default());
    visit(a.as_ref(), order, info.transposition_count, stack)
}

/// All that follows a zero pivot is NaN, but the zero itself stays.
fn check_pivots<T: RealOrComplex>(factors: MatRef<T>) -> Decomposed {
    let has_zero = (0..factors.nrows().min(factors.ncols())).any(|it| factors[(it, it)] == zero());
    if has_zero { Err(Breakdown::Singular) } else { Ok(()) }
}

pub fn solve<T: RealOrComplex>(
    a: MatMut<T>,
    mut sides: MatMut<T>,
    stack: &mut MemStack,
) -> Decomposed {
    factored(a, stack, |factors, order, _, stack| {
        check_pivots(factors)?;
        if sides.ncols() > 0 {
            let (mut ordered, _) = stack.make_with(order.len(), |_| zero::<T>());
            for mut side in sides.as_mut().col_iter_mut() {
                ordered.iter_mut().zip(order).for_each(|(slot, &row)| *slot = side[row]);
                ordered.iter().enumerate().for_each(|(row, &value)| side[row] = value);
            }
        }
        solve_unit_lower_triangular_in_place(factors, sides.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(factors, sides, Par::Seq);
        Ok(())
    })
}

pub fn solve_triangular<T: RealOrComplex>(
    a: MatMut<T>,
    sides: MatMut<T>,
    is_lower: bool,
) -> Decomposed {
    check_pivots(a.as_ref())?;
    match is_lower {
        true => solve_lower_triangular_in_place(a.as_ref(), sides, Par::Seq),
        false => solve_upper_triangular_in_place(a.as_ref(), sides, Par::Seq),
    }
    Ok(())
}

/// The product keeps its power of two apart, so that only the last step can overflow.
pub fn determinant<T: RealOrComplex>(
    a: MatMut<T>,
    [whole, sign, logarithm]: [&mut [f64]; 3],
    stack: &mut MemStack,
) {
    let (product, exponent) = factored(a, stack, |factors, _, exchanges, _| {
        if check_pivots(factors).is_err() {
            return (zero(), 0);
        }
        let start = from_f64::<T>(if exchanges.is_multiple_of(2) { 1.0 } else { -1.0 });
        (0..factors.nrows()).fold((start, 0i64), |(product, exponent), index| {
            let [pivot, product] = [factors[(index, index)], product].map(split);
            (mul(&product.0, &pivot.0), exponent + product.1 + pivot.1)
        })
    });
    let size = abs(&product);
    logarithm[0] = libm::log(size) + exponent as f64 * LN_2;
    cast_slice_mut(whole)[0] = product;
    for (sign, part) in sign.iter_mut().zip(whole) {
        *sign = match size {
            0.0 => 0.0,
            _ if T::IS_REAL => part.signum(),
            _ => *part / size,
        };
        *part = libm::scalbn(*part, exponent.clamp(-4096, 4096) as i32);
    }
}

/// A number of about size one, and the power of two that it must be multiplied by.
fn split<T: RealOrComplex>(number: T) -> (T, i64) {
    let exponent = if is_finite(&number) { libm::frexp(abs(&number)).1.max(-1022) } else { 0 };
    (mul_real(&number, &libm::scalbn(1.0, -exponent)), exponent.into())
}

pub fn lu<T: RealOrComplex>(
    a: MatMut<T>,
    permutation: &mut [f64],
    stack: &mut MemStack,
) -> Decomposed {
    factored(a, stack, |factors, order, _, _| {
        permutation.fill(0.0);
        for (column, &row) in permutation.chunks_exact_mut(order.len()).zip(order) {
            column[row] = 1.0;
        }
        check_pivots(factors)
    })
}

/// Wider panels than faer's make fewer passes over the matrix, with products that threads can
/// share.
fn cholesky_params<T: RealOrComplex>() -> Spec<LltParams, T> {
    let mut params = Spec::<LltParams, T>::default();
    params.block_size = 512;
    params
}

pub fn cholesky_needs<T: RealOrComplex>(side: usize) -> StackReq {
    cholesky_in_place_scratch::<T>(side, Par::Seq, cholesky_params())
}

pub fn cholesky<T: RealOrComplex>(a: &mut [f64], side: usize, stack: &mut MemStack) -> Decomposed {
    let parts = size_of::<T>() / size_of::<f64>();
    for (index, column) in a.chunks_exact(side * parts).enumerate() {
        scaling::check_finite(&column[index * parts..])?;
    }
    cholesky_in_place(matrix::<T>(a, side), Default::default(), Par::Seq, stack, cholesky_params())
        .map_err(|_| Breakdown::NotPositiveDefinite)?;
    keep_lower::<T>(a, side);
    Ok(())
}
