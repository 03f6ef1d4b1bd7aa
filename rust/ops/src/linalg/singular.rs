//! Singular values, by Householder reduction to a bidiagonal matrix and then bisection. Both take
//! a fixed number of steps, and the error is a small multiple of epsilon times the largest value.

use std::iter::zip;

use tensorscope_base::{Progress, Result};

/// The singular values of a finite matrix, each found on demand.
pub struct SingularValues<'a> {
    /// The squares of the bidiagonal's elements, from the diagonal and above it by turns.
    squares: &'a [f64],
    /// What the matrix was divided by, so that no square overflows.
    scale: f64,
}

impl<'a> SingularValues<'a> {
    /// The elements of workspace, beyond the matrix, for each of its columns.
    pub const WORKSPACE_PER_COLUMN: usize = 3;

    /// Reduces, and so destroys, a row-major matrix with `cols` columns and at least as many rows.
    pub fn new(
        matrix: &mut [f64],
        cols: usize,
        workspace: &'a mut [f64],
        progress: &Progress,
    ) -> Result<Self> {
        let mut scale = f64::MIN_POSITIVE;
        for step in progress.steps(matrix.len()) {
            scale = matrix[step?].iter().fold(scale, |most, value| most.max(value.abs()));
        }
        for step in progress.steps(matrix.len()) {
            matrix[step?].iter_mut().for_each(|value| *value /= scale);
        }
        let (squares, sums) = workspace.split_at_mut(2 * cols);
        for step in 0..cols {
            let rest = &mut matrix[step * cols..];
            squares[2 * step] =
                clear_column(rest, cols, step, &mut sums[step + 1..cols], progress)?;
            if step + 1 < cols {
                squares[2 * step + 1] = clear_row(rest, cols, step + 1, progress)?;
            }
        }
        Ok(Self { squares: &squares[..2 * cols - 1], scale })
    }

    /// The value that has `rank` others below it.
    pub fn nth_smallest(&self, rank: usize, progress: &Progress) -> Result<f64> {
        // Positive floats are ordered as their bits are.
        let bound = 2.0 * self.squares.iter().sum::<f64>().sqrt();
        let (mut low, mut high) = (0, bound.to_bits());
        while high - low > 1 {
            progress.advance(self.squares.len())?;
            let middle = low.midpoint(high);
            let is_above = self.count_below(f64::from_bits(middle)) > rank;
            (low, high) = if is_above { (low, middle) } else { (middle, high) };
        }
        Ok(f64::from_bits(low) * self.scale)
    }

    /// The symmetric tridiagonal matrix with these elements beside a zero diagonal has each
    /// singular value and its negation as eigenvalues. Its negative pivots count those below
    /// `limit`.
    fn count_below(&self, limit: f64) -> usize {
        let (mut pivot, mut negative) = (-limit, 1usize);
        for &square in self.squares {
            pivot = -limit - if square == 0.0 { 0.0 } else { square / pivot };
            negative += usize::from(pivot < 0.0);
        }
        negative.saturating_sub(self.squares.len().div_ceil(2))
    }
}

/// Makes a vector with this first element and squared length the normal of the reflection that
/// zeroes its other elements. Returns the reflection's factor, or none if the vector is negligible.
fn reflector(first: &mut f64, square: f64) -> Option<f64> {
    let length = square.sqrt().copysign(*first);
    *first += length;
    square.is_normal().then(|| 1.0 / (length * *first))
}

/// Reflects the columns after `col` so that it would have one non-zero element, whose square this
/// returns.
fn clear_column(
    matrix: &mut [f64],
    cols: usize,
    col: usize,
    sums: &mut [f64],
    progress: &Progress,
) -> Result<f64> {
    let mut square = 0.0;
    for row in matrix.chunks_exact(cols) {
        progress.advance(1)?;
        square += row[col] * row[col];
    }
    if let Some(factor) = reflector(&mut matrix[col], square) {
        sums.fill(0.0);
        for row in matrix.chunks_exact(cols) {
            progress.advance(cols)?;
            add_scaled(sums, factor * row[col], &row[col + 1..]);
        }
        for row in matrix.chunks_exact_mut(cols) {
            progress.advance(cols)?;
            let weight = -row[col];
            add_scaled(&mut row[col + 1..], weight, sums);
        }
    }
    Ok(square)
}

/// Likewise for the first row from column `col` on, reflecting the rows below it.
fn clear_row(matrix: &mut [f64], cols: usize, col: usize, progress: &Progress) -> Result<f64> {
    let (first, rest) = matrix.split_at_mut(cols);
    let normal = &mut first[col..];
    let square = dot(normal, normal);
    if let Some(factor) = reflector(&mut normal[0], square) {
        for row in rest.chunks_exact_mut(cols) {
            progress.advance(cols)?;
            let weight = -factor * dot(&row[col..], normal);
            add_scaled(&mut row[col..], weight, normal);
        }
    }
    Ok(square)
}

fn add_scaled(sums: &mut [f64], weight: f64, values: &[f64]) {
    zip(sums, values).for_each(|(sum, value)| *sum += weight * value);
}

/// Keeps several sums, which lets the compiler use vectors.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in zip(a_groups, b_groups) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(zip(a_rest, b_rest).map(|(a, b)| a * b)).sum()
}
