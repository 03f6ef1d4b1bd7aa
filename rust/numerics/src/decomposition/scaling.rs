//! Scaling by powers of two, which is exact. It keeps faer's squares and tolerances in range.

use faer::MatMut;
use faer::traits::math_utils::{abs1, mul_real};
use tensorscope_base::Breakdown;

use super::{Decomposed, RealOrComplex};

pub fn check_finite(floats: &[f64]) -> Decomposed {
    let are_finite = floats.iter().fold(true, |all, it| all & it.is_finite());
    if are_finite { Ok(()) } else { Err(Breakdown::NotFinite) }
}

/// Brings the largest float near to one. Returns the factor that undoes that.
pub fn normalize(floats: &mut [f64]) -> Result<f64, Breakdown> {
    // The bits of magnitudes are in their order, with NaN last.
    let largest = f64::from_bits(floats.iter().fold(0, |most, it| most.max(it.abs().to_bits())));
    check_finite(&[largest])?;
    let exponent = libm::frexp(largest).1.clamp(-1022, 1022);
    multiply(floats, libm::scalbn(1.0, -exponent));
    Ok(libm::scalbn(1.0, exponent))
}

pub fn multiply(floats: &mut [f64], factor: f64) {
    floats.iter_mut().for_each(|it| *it *= factor);
}

/// Evens out the size of each row and its column, which keeps the eigenvalues and makes small ones
/// accurate. Row `i` of an eigenvector must then be multiplied by `factors[i]`.
pub fn balance<T: RealOrComplex>(mut a: MatMut<T>, factors: &mut [f64]) {
    const MOST_SWEEPS: usize = 64;
    const MOST_FACTOR: f64 = 1e100;
    factors.fill(1.0);
    for _ in 0..MOST_SWEEPS {
        let mut has_changed = false;
        for (index, total) in factors.iter_mut().enumerate() {
            // With the diagonal counted, a matrix that is nearly triangular is left alone.
            let column: f64 = a.as_ref().col(index).iter().map(abs1).sum();
            let row: f64 = a.as_ref().row(index).iter().map(abs1).sum();
            let factor = libm::scalbn(1.0, (libm::frexp(row).1 - libm::frexp(column).1) / 2);
            let helps = column * factor + row / factor < 0.95 * (column + row);
            let is_in_range = (MOST_FACTOR.recip()..MOST_FACTOR).contains(&(*total * factor));
            if column > 0.0 && row > 0.0 && helps && is_in_range {
                a.as_mut().col_mut(index).iter_mut().for_each(|it| *it = mul_real(it, &factor));
                let inverse = factor.recip();
                a.as_mut().row_mut(index).iter_mut().for_each(|it| *it = mul_real(it, &inverse));
                (*total, has_changed) = (*total * factor, true);
            }
        }
        if !has_changed {
            break;
        }
    }
}
