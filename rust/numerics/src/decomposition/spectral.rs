//! Eigenvalues and eigenvectors.

use bytemuck::cast_slice_mut;
use faer::diag::DiagMut;
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors, EvdParams};
use faer::traits::math_utils::{real, zero};
use faer::{Par, Spec, c64};
use tensorscope_base::Breakdown::NoConvergence;

use super::{Decomposed, RealOrComplex, keep_lower, matrix, optional, scaling};

const SMALL_PAIR: f64 = 1.0 / 256.0;

fn wanted(has_vectors: bool) -> ComputeEigenvectors {
    if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

pub fn eigh_needs<T: RealOrComplex>(side: usize, has_vectors: bool) -> StackReq {
    let vectors = wanted(has_vectors);
    let own = evd::self_adjoint_evd_scratch::<T>(side, vectors, Par::Seq, Default::default());
    StackReq::new::<T>(side).and(own)
}

pub fn eigh<T: RealOrComplex>(
    a: &mut [f64],
    values: &mut [f64],
    vectors: &mut [f64],
    stack: &mut MemStack,
) -> Decomposed {
    let side = values.len();
    keep_lower::<T>(a, side);
    let scale = scaling::normalize(a)?;
    let (mut found, stack) = stack.make_with(side, |_| zero::<T>());
    let (a, diagonal) = (matrix::<T>(a, side), DiagMut::from_slice_mut(&mut found));
    let vectors = optional(vectors, side);
    evd::self_adjoint_evd(a.as_ref(), diagonal, vectors, Par::Seq, stack, Default::default())
        .map_err(|_| NoConvergence)?;
    values.iter_mut().zip(found.iter()).for_each(|(value, found)| *value = real(found));
    scaling::check_finite(values).map_err(|_| NoConvergence)?;
    scaling::multiply(values, scale);
    Ok(())
}

pub fn eig_needs<T: RealOrComplex>(side: usize, has_vectors: bool) -> StackReq {
    let (left, right) = (wanted(false), wanted(has_vectors));
    let own = evd::evd_scratch::<T>(side, left, right, Par::Seq, Default::default());
    let real_vectors = if T::IS_REAL && has_vectors { side * side } else { 0 };
    StackReq::new::<f64>(side).and(StackReq::new::<f64>(2 * side + real_vectors)).and(own)
}

pub fn eig<T: RealOrComplex>(
    a: &mut [f64],
    values: &mut [f64],
    vectors: &mut [f64],
    stack: &mut MemStack,
) -> Decomposed {
    let (side, scale) = (values.len() / 2, scaling::normalize(a)?);
    let (mut factors, stack) = stack.make_with(side, |_| 1.0);
    scaling::balance(matrix::<T>(a, side), &mut factors);
    let scale_after = scaling::normalize(a)?;
    // faer does not report an iteration that has failed, but it leaves those values as they were.
    values.fill(f64::NAN);
    if T::IS_REAL {
        eig_of_real(a, cast_slice_mut(values), cast_slice_mut(vectors), stack)?;
        // faer holds products of two eigenvalues to a tolerance that is meant for one, which spoils
        // the vectors of small complex pairs. In a larger matrix they are not small.
        let pairs = cast_slice_mut::<_, c64>(values).iter().filter(|it| it.im != 0.0);
        let least = pairs.fold(1f64, |least, it| least.min(it.l1_norm())).max(f64::EPSILON);
        if !vectors.is_empty() && least < SMALL_PAIR {
            let size = libm::scalbn(1.0, libm::frexp(least).1);
            scaling::multiply(a, size.recip());
            eig_of_real(a, cast_slice_mut(values), cast_slice_mut(vectors), stack)?;
            scaling::multiply(values, size);
        }
    } else {
        let (a, found) = (matrix::<c64>(a, side), DiagMut::from_slice_mut(cast_slice_mut(values)));
        let right = optional(vectors, side);
        evd::evd_cplx(a.as_ref(), found, None, right, Par::Seq, stack, Default::default())
            .map_err(|_| NoConvergence)?;
    }
    replace_overflowed(cast_slice_mut(values), vectors);
    for vector in vectors.chunks_exact_mut(2 * side) {
        scaling::normalize(vector).map_err(|_| NoConvergence)?;
        for (number, &factor) in vector.chunks_exact_mut(2).zip(factors.iter()) {
            scaling::multiply(number, factor);
        }
        let length = vector.iter().map(|it| it * it).sum::<f64>().sqrt();
        scaling::multiply(vector, length.recip());
    }
    scaling::check_finite(values).and(scaling::check_finite(vectors)).map_err(|_| NoConvergence)?;
    scaling::multiply(values, scale_after);
    scaling::multiply(values, scale);
    Ok(())
}

/// In a long Jordan block, faer's later vectors overflow. Such a block has only one, its first.
fn replace_overflowed(values: &[c64], vectors: &mut [f64]) {
    let len = 2 * values.len();
    for column in 1..vectors.len() / len {
        let (earlier, rest) = vectors.split_at_mut(column * len);
        let is_twin = |it: &c64| (it - values[column]).l1_norm() <= len as f64 * f64::EPSILON;
        if scaling::check_finite(&rest[..len]).is_err()
            && let Some(twin) = values[..column].iter().rposition(is_twin)
        {
            rest[..len].copy_from_slice(&earlier[twin * len..][..len]);
        }
    }
}

/// faer gives a conjugate pair of vectors as two real columns: the real and imaginary parts.
fn eig_of_real(
    a: &mut [f64],
    values: &mut [c64],
    vectors: &mut [c64],
    stack: &mut MemStack,
) -> Decomposed {
    let side = values.len();
    let (mut found, stack) = stack.make_with(2 * side + vectors.len(), |_| f64::NAN);
    let (re, rest) = found.split_at_mut(side);
    let (im, columns) = rest.split_at_mut(side);
    // faer's blocked iteration sorts pairs in a loop that never ends if one swap is rejected.
    let mut params = Spec::<EvdParams, f64>::default();
    params.schur.blocking_threshold = usize::MAX;
    evd::evd_real(
        matrix::<f64>(a, side).as_ref(),
        DiagMut::from_slice_mut(re),
        DiagMut::from_slice_mut(im),
        None,
        optional(columns, side),
        Par::Seq,
        stack,
        params,
    )
    .map_err(|_| NoConvergence)?;
    scaling::check_finite(im).map_err(|_| NoConvergence)?;
    let mut is_second = false;
    for (index, value) in values.iter_mut().enumerate() {
        *value = c64::new(re[index], im[index]);
        let first = index - usize::from(is_second);
        for (row, slot) in vectors.iter_mut().skip(index * side).take(side).enumerate() {
            let at = |column: usize| columns[column * side + row];
            *slot = match (value.im == 0.0, is_second) {
                (true, _) => at(first).into(),
                (false, false) => c64::new(at(first), at(first + 1)),
                (false, true) => c64::new(at(first), -at(first + 1)),
            };
        }
        is_second = !is_second && value.im != 0.0;
    }
    Ok(())
}
