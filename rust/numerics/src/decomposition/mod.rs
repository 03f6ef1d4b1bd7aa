//! Decompositions of one matrix, in `float64` or `complex128`.
//!
//! Matrices are column-major slices of floats, two to a complex number. faer multiplies through the
//! [`Engine`] that the caller has put in place with [`with_engine`].

mod elimination;
mod orthogonal;
mod scaling;
mod spectral;

use std::mem::MaybeUninit;

use bytemuck::Pod;
use faer::dyn_stack::{MemStack, StackReq};
use faer::traits::ComplexField;
use faer::{MatMut, c64};
pub use gemm::{Engine, FaerMatrix, FaerProduct, with_engine};
use tensorscope_base::Breakdown;

/// What to do with a matrix, which is overwritten. Each lists the arrays that follow the matrix.
#[derive(Clone, Copy, Debug)]
pub enum Routine {
    /// `[sides]`, which become the solutions.
    Solve {
        /// How many right-hand sides there are.
        sides: usize,
        /// Whether a singular matrix gives NaN, and no error.
        is_lenient: bool,
    },
    /// `[sides]`, as for [`Self::Solve`]. Only one triangle is read.
    SolveTriangular {
        /// How many right-hand sides there are.
        sides: usize,
        /// Whether that is the lower triangle.
        is_lower: bool,
    },
    /// `[determinant, sign, real logarithm of its size]`.
    Determinant,
    /// `[real permutation matrix]`, and the matrix becomes both factors.
    Lu,
    /// Nothing: the lower triangle becomes the factor.
    Cholesky,
    /// `[Q]` of so many columns, and the upper triangle becomes R.
    Qr(usize),
    /// `[real values, U, conjugate of V]`.
    Svd(Vectors),
    /// `[real values, vectors]`, if it has vectors. Only the lower triangle is read.
    Eigh {
        /// Whether the vectors are wanted.
        has_vectors: bool,
    },
    /// `[complex values, complex vectors]`, likewise.
    Eig {
        /// Whether the vectors are wanted.
        has_vectors: bool,
    },
}

/// Which singular vectors are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// None.
    No,
    /// One on each side for each value.
    Thin,
    /// A square matrix on each side.
    Full,
}

/// A routine for matrices of one shape, which is not empty.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say")]
pub struct Decomposition {
    pub routine: Routine,
    pub rows: usize,
    pub cols: usize,
    pub is_complex: bool,
}

/// The matrix, and then its routine's arrays. Those that it lacks are empty.
pub type Arrays<'a> = [&'a mut [f64]; 4];

type Decomposed = Result<(), Breakdown>;

/// `f64` or `c64`.
trait RealOrComplex: ComplexField<Real = f64> + Pod {}

impl RealOrComplex for f64 {}
impl RealOrComplex for c64 {}

impl Decomposition {
    /// The scratch that [`Self::run`] needs.
    pub fn workspace_bytes(&self) -> usize {
        let needs = if self.is_complex { self.needs::<c64>() } else { self.needs::<f64>() };
        needs.layout().map_or(usize::MAX, |it| it.size().saturating_add(it.align()))
    }

    /// Does the work, and allocates nothing.
    pub fn run(&self, arrays: Arrays, workspace: &mut [u8]) -> Decomposed {
        // SAFETY: faer leaves nothing but numbers there, so the bytes stay initialised.
        let workspace = unsafe { &mut *(std::ptr::from_mut(workspace) as *mut [MaybeUninit<u8>]) };
        match self.is_complex {
            true => self.run_in::<c64>(arrays, MemStack::new(workspace)),
            false => self.run_in::<f64>(arrays, MemStack::new(workspace)),
        }
    }

    fn needs<T: RealOrComplex>(&self) -> StackReq {
        let Self { rows, cols, .. } = *self;
        match self.routine {
            Routine::Solve { sides, .. } => elimination::lu_needs::<T>(rows, cols, sides),
            Routine::SolveTriangular { .. } => StackReq::EMPTY,
            Routine::Determinant | Routine::Lu => elimination::lu_needs::<T>(rows, cols, 0),
            Routine::Cholesky => elimination::cholesky_needs::<T>(rows),
            Routine::Qr(wanted) => orthogonal::qr_needs::<T>(rows, cols, wanted),
            Routine::Svd(vectors) => orthogonal::svd_needs::<T>(rows, cols, vectors),
            Routine::Eigh { has_vectors } => spectral::eigh_needs::<T>(rows, has_vectors),
            Routine::Eig { has_vectors } => spectral::eig_needs::<T>(rows, has_vectors),
        }
    }

    fn run_in<T: RealOrComplex>(
        &self,
        [a, first, second, third]: Arrays,
        stack: &mut MemStack,
    ) -> Decomposed {
        let Self { rows, cols, .. } = *self;
        match self.routine {
            Routine::Solve { is_lenient, .. } => {
                let outcome = elimination::solve::<T>(matrix(a, rows), matrix(first, rows), stack);
                if is_lenient && outcome.is_err() {
                    first.fill(f64::NAN);
                    return Ok(());
                }
                outcome
            }
            Routine::SolveTriangular { is_lower, .. } => {
                elimination::solve_triangular::<T>(matrix(a, rows), matrix(first, rows), is_lower)
            }
            Routine::Determinant => {
                elimination::determinant::<T>(matrix(a, rows), [first, second, third], stack);
                Ok(())
            }
            Routine::Lu => elimination::lu::<T>(matrix(a, rows), first, stack),
            Routine::Cholesky => elimination::cholesky::<T>(a, rows, stack),
            Routine::Qr(_) => orthogonal::qr::<T>(a, matrix(first, rows), stack),
            Routine::Svd(_) => orthogonal::svd::<T>(a, [rows, cols], [first, second, third], stack),
            Routine::Eigh { .. } => spectral::eigh::<T>(a, first, second, stack),
            Routine::Eig { .. } => spectral::eig::<T>(a, first, second, stack),
        }
    }
}

fn matrix<T: RealOrComplex>(floats: &mut [f64], rows: usize) -> MatMut<'_, T> {
    let numbers = bytemuck::cast_slice_mut::<_, T>(floats);
    let cols = numbers.len() / rows;
    MatMut::from_column_major_slice_mut(numbers, rows, cols)
}

/// The matrix, unless it is not wanted.
fn optional<T: RealOrComplex>(floats: &mut [f64], rows: usize) -> Option<MatMut<'_, T>> {
    (!floats.is_empty()).then(|| matrix(floats, rows))
}

/// Clears all that a Hermitian matrix's lower triangle implies, so that nothing else can matter.
fn keep_lower<T: RealOrComplex>(floats: &mut [f64], side: usize) {
    let parts = size_of::<T>() / size_of::<f64>();
    for (index, column) in floats.chunks_exact_mut(side * parts).enumerate() {
        column[..index * parts].fill(0.0);
        column[index * parts + 1..(index + 1) * parts].fill(0.0);
    }
}
