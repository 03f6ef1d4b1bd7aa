//! QR and singular value decompositions.

use bytemuck::cast_slice_mut;
use faer::diag::DiagMut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as reflect_back,
};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::traits::math_utils::{conj, one, real, zero};
use faer::{Conj, MatMut, Par};
use tensorscope_base::Breakdown;

use super::{Decomposed, RealOrComplex, Vectors, matrix, optional, scaling};

pub fn qr_needs<T: RealOrComplex>(rows: usize, cols: usize, wanted: usize) -> StackReq {
    let count = rows.min(cols);
    let block = recommended_block_size::<T>(rows, count);
    let factoring = qr_in_place_scratch::<T>(rows, count, block, Par::Seq, Default::default());
    StackReq::new::<T>(block * count).and(factoring.or(reflect_scratch::<T>(
        rows,
        block,
        wanted.max(cols - count),
    )))
}

pub fn qr<T: RealOrComplex>(
    floats: &mut [f64],
    mut q: MatMut<T>,
    stack: &mut MemStack,
) -> Decomposed {
    let (scale, rows) = (scaling::normalize(floats)?, q.nrows());
    let a = matrix::<T>(floats, rows);
    let count = rows.min(a.ncols());
    // Given a wide matrix of low rank, faer would take time that is quadratic in its width.
    let (mut a, rest) = a.split_at_col_mut(count);
    let block = recommended_block_size::<T>(rows, count);
    let (mut factors, stack) = stack.make_with(block * count, |_| zero::<T>());
    let mut factors = MatMut::from_column_major_slice_mut(&mut factors, block, count);
    qr_in_place(a.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
    reflect_back(a.as_ref(), factors.as_ref(), Conj::Yes, rest, Par::Seq, stack);

    q.fill(zero());
    q.as_mut().diagonal_mut().fill(one());
    // From the last block back, each touches only the corner that is no longer the identity's.
    for first in (0..count).step_by(block).rev() {
        let end = count.min(first + block);
        let basis = a.as_ref().get(first.., first..end);
        let factor = factors.as_ref().get(..end - first, first..end);
        reflect(basis, factor, Conj::No, q.as_mut().get_mut(first.., first..), Par::Seq, stack);
    }
    scaling::multiply(floats, scale);
    Ok(())
}

pub fn svd_needs<T: RealOrComplex>(rows: usize, cols: usize, vectors: Vectors) -> StackReq {
    let vectors = match vectors {
        Vectors::No => ComputeSvdVectors::No,
        Vectors::Thin => ComputeSvdVectors::Thin,
        Vectors::Full => ComputeSvdVectors::Full,
    };
    let own = svd::svd_scratch::<T>(rows, cols, vectors, vectors, Par::Seq, Default::default());
    StackReq::new::<T>(rows.min(cols)).and(own)
}

pub fn svd<T: RealOrComplex>(
    a: &mut [f64],
    [rows, cols]: [usize; 2],
    [values, u, v]: [&mut [f64]; 3],
    stack: &mut MemStack,
) -> Decomposed {
    let scale = match scaling::normalize(a) {
        // As in NumPy, the values alone of a matrix with an infinity are NaN.
        Err(_) if u.is_empty() && !a.iter().any(|it| it.is_nan()) => {
            values.fill(f64::NAN);
            return Ok(());
        }
        scale => scale?,
    };
    // faer leaves a corner of an oblong matrix's full vectors as it finds it.
    u.fill(0.0);
    v.fill(0.0);
    let (mut found, stack) = stack.make_with(values.len(), |_| zero::<T>());
    svd::svd(
        matrix::<T>(a, rows).as_ref(),
        DiagMut::from_slice_mut(&mut found),
        optional(u, rows),
        optional(v, cols),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| Breakdown::NoConvergence)?;
    values.iter_mut().zip(found.iter()).for_each(|(value, found)| *value = real(found));
    scaling::check_finite(values).map_err(|_| Breakdown::NoConvergence)?;
    scaling::multiply(values, scale);
    cast_slice_mut::<_, T>(v).iter_mut().for_each(|it| *it = conj(it));
    Ok(())
}
