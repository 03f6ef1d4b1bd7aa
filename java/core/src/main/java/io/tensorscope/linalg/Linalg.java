package io.tensorscope.linalg;

import static io.tensorscope.internal.Arguments.present;

import io.tensorscope.Axes;
import io.tensorscope.MatrixNorm;
import io.tensorscope.Tensor;
import io.tensorscope.internal.DecompositionCalls;
import io.tensorscope.internal.LinalgCalls;

/**
 * The functions of {@code numpy.linalg}. Each takes the last two axes as a matrix and any others as
 * a batch, in any layout, real or complex.
 *
 * <p>As in NumPy, a decomposition works in double precision. Its results have single precision if
 * all operands do, and it refuses {@code FLOAT16}. No result depends on the number of threads.
 *
 * <p>NaN and infinity spread through solves, inverses and determinants. The decompositions throw
 * {@link TensorLinalgException} for them.
 */
public final class Linalg {
  private Linalg() {}

  /**
   * The {@code x} for which {@code a · x} is {@code b}. As in NumPy, {@code b} is a vector only if
   * it has one axis, and is otherwise a stack of matrices that broadcasts with {@code a}.
   *
   * @throws TensorLinalgException if a matrix is singular
   */
  public static Tensor solve(Tensor a, Tensor b) {
    return DecompositionCalls.solve(a, b);
  }

  /**
   * As {@link #solve} by substitution. Only the upper triangle is read if {@code upper}, and else
   * only the lower.
   */
  public static Tensor solveTriangular(Tensor a, Tensor b, boolean upper) {
    return DecompositionCalls.solveTriangular(a, b, upper);
  }

  /** As {@link #solve} for the matrix whose {@link #cholesky(Tensor)} is {@code factor}. */
  public static Tensor choleskySolve(Tensor factor, Tensor b) {
    return choleskySolve(factor, b, false);
  }

  /** As {@link #choleskySolve(Tensor, Tensor)}, with an upper factor if {@code upper}. */
  public static Tensor choleskySolve(Tensor factor, Tensor b, boolean upper) {
    return DecompositionCalls.choleskySolve(factor, b, upper);
  }

  /**
   * The inverse. To apply it, {@link #solve} is faster and more accurate.
   *
   * @throws TensorLinalgException if a matrix is singular
   */
  public static Tensor inv(Tensor a) {
    return DecompositionCalls.inv(a);
  }

  /** The determinant. */
  public static Tensor det(Tensor a) {
    return DecompositionCalls.det(a);
  }

  /** The determinant as a sign and a logarithm, which cannot overflow. */
  public static Slogdet slogdet(Tensor a) {
    Tensor[] parts = DecompositionCalls.slogdet(a);
    return new Slogdet(parts[0], parts[1]);
  }

  /**
   * The lower triangle {@code L} for which {@code L · Lᴴ} is the matrix. Only the lower triangle is
   * read.
   *
   * @throws TensorLinalgException if a matrix is not positive definite
   */
  public static Tensor cholesky(Tensor a) {
    return cholesky(a, false);
  }

  /**
   * As {@link #cholesky(Tensor)}, but if {@code upper}, it gives {@code Lᴴ} from the upper
   * triangle.
   */
  public static Tensor cholesky(Tensor a, boolean upper) {
    return DecompositionCalls.cholesky(a, upper);
  }

  /**
   * The factors of elimination with row exchanges, as {@code scipy.linalg.lu} gives them.
   *
   * @throws TensorLinalgException if a matrix has a pivot of zero
   */
  public static Lu lu(Tensor a) {
    Tensor[] parts = DecompositionCalls.lu(a);
    return new Lu(parts[0], parts[1], parts[2]);
  }

  /** The reduced QR factors: {@code q} has as many columns as the shorter side. */
  public static Qr qr(Tensor a) {
    return qr(a, false);
  }

  /** As {@link #qr(Tensor)}, but if {@code complete}, {@code q} is square. */
  public static Qr qr(Tensor a, boolean complete) {
    Tensor[] parts = DecompositionCalls.qr(a, complete);
    return new Qr(parts[0], parts[1]);
  }

  /**
   * The singular value decomposition. As in NumPy, {@code u} and {@code vh} are square, which for a
   * tall matrix is far more than {@code svd(a, false)} needs.
   */
  public static Svd svd(Tensor a) {
    return svd(a, true);
  }

  /**
   * As {@link #svd(Tensor)}, but unless {@code fullMatrices}, with one pair of vectors for each
   * value.
   */
  public static Svd svd(Tensor a, boolean fullMatrices) {
    Tensor[] parts = DecompositionCalls.svd(a, fullMatrices);
    return new Svd(parts[0], parts[1], parts[2]);
  }

  /** The singular values, from the greatest down. */
  public static Tensor svdvals(Tensor a) {
    return DecompositionCalls.svdvals(a);
  }

  /**
   * The real eigenvalues of a symmetric or Hermitian matrix, ascending, and its orthonormal
   * eigenvectors. Only the lower triangle is read.
   */
  public static Eigen eigh(Tensor a) {
    Tensor[] parts = DecompositionCalls.eigh(a);
    return new Eigen(parts[0], parts[1]);
  }

  /** The eigenvalues of {@link #eigh}. */
  public static Tensor eigvalsh(Tensor a) {
    return DecompositionCalls.eigvalsh(a);
  }

  /**
   * The eigenvalues of any square matrix, in no order, and its eigenvectors. Both are complex,
   * whatever their values.
   */
  public static Eigen eig(Tensor a) {
    Tensor[] parts = DecompositionCalls.eig(a);
    return new Eigen(parts[0], parts[1]);
  }

  /** The eigenvalues of {@link #eig}. */
  public static Tensor eigvals(Tensor a) {
    return DecompositionCalls.eigvals(a);
  }

  /**
   * As {@link #lstsq(Tensor, Tensor, double)}, with the epsilon of a {@code double} times the
   * longer side.
   */
  public static Lstsq lstsq(Tensor a, Tensor b) {
    return lstsqOf(DecompositionCalls.lstsq(a, b, false, 0));
  }

  /**
   * The {@code x} that brings {@code a · x} nearest to {@code b}, for a matrix of any shape and
   * rank. Singular values up to {@code rtol} times the greatest count as zero.
   */
  public static Lstsq lstsq(Tensor a, Tensor b, double rtol) {
    return lstsqOf(DecompositionCalls.lstsq(a, b, true, rtol));
  }

  /** As {@link #pinv(Tensor, double)} with NumPy's tolerance of 1e-15. */
  public static Tensor pinv(Tensor a) {
    return pinv(a, 1e-15);
  }

  /** The pseudo-inverse. Singular values up to {@code rtol} times the greatest count as zero. */
  public static Tensor pinv(Tensor a, double rtol) {
    return DecompositionCalls.pinv(a, rtol);
  }

  /**
   * How many singular values are above the greatest times the dtype's epsilon times the longer
   * side, as {@code INT64}.
   */
  public static Tensor matrixRank(Tensor a) {
    return DecompositionCalls.matrixRank(a, 0, false, 0);
  }

  /** How many singular values are above {@code tol}, which is absolute, as in NumPy. */
  public static Tensor matrixRank(Tensor a, double tol) {
    return matrixRank(a, tol, 0);
  }

  /** How many singular values are above both {@code tol} and {@code rtol} times the greatest. */
  public static Tensor matrixRank(Tensor a, double tol, double rtol) {
    return DecompositionCalls.matrixRank(a, tol, true, rtol);
  }

  /** The condition number: the greatest singular value over the least. */
  public static Tensor cond(Tensor a) {
    return cond(a, MatrixNorm.TWO);
  }

  /** The norm of the matrix times that of its inverse, which is infinite if it has none. */
  public static Tensor cond(Tensor a, MatrixNorm norm) {
    return DecompositionCalls.cond(a, present("cond", "norm", norm).ordinal());
  }

  /** The product of {@code power} copies of the matrix, or of its inverse if that is negative. */
  public static Tensor matrixPower(Tensor a, int power) {
    return LinalgCalls.matrixPower(a, power);
  }

  /** As {@link #cross(Tensor, Tensor, int)} along the last axis. */
  public static Tensor cross(Tensor a, Tensor b) {
    return cross(a, b, -1);
  }

  /** The cross product of the vectors of three along an axis. The other axes broadcast. */
  public static Tensor cross(Tensor a, Tensor b, int axis) {
    return LinalgCalls.cross(a, b, axis);
  }

  /** A read-only view of the main diagonal of each matrix. */
  public static Tensor diagonal(Tensor a) {
    return diagonal(a, 0);
  }

  /** A read-only view of the diagonal that starts in column {@code offset} of each matrix. */
  public static Tensor diagonal(Tensor a, int offset) {
    return LinalgCalls.diagonal(a, offset, -2, -1);
  }

  /** The sum along {@link #diagonal(Tensor)}. */
  public static Tensor trace(Tensor a) {
    return trace(a, 0);
  }

  /** The sum along {@link #diagonal(Tensor, int)}. */
  public static Tensor trace(Tensor a, int offset) {
    return LinalgCalls.trace(a, offset, -2, -1);
  }

  /** As {@link Tensor#outer}, for vectors only. */
  public static Tensor outer(Tensor a, Tensor b) {
    return LinalgCalls.outerOfVectors("outer", a, b);
  }

  /** {@link Tensor#matmul}. */
  public static Tensor matmul(Tensor a, Tensor b) {
    return present("matmul", "a", a).matmul(b);
  }

  /** {@link Tensor#matrixTranspose}. */
  public static Tensor matrixTranspose(Tensor a) {
    return present("matrixTranspose", "a", a).matrixTranspose();
  }

  /** {@link Tensor#vecdot(Tensor)}. */
  public static Tensor vecdot(Tensor a, Tensor b) {
    return vecdot(a, b, -1);
  }

  /** {@link Tensor#vecdot(Tensor, int)}. */
  public static Tensor vecdot(Tensor a, Tensor b, int axis) {
    return present("vecdot", "a", a).vecdot(b, axis);
  }

  /** {@link Tensor#tensordot(Tensor)}. */
  public static Tensor tensordot(Tensor a, Tensor b) {
    return tensordot(a, b, 2);
  }

  /** {@link Tensor#tensordot(Tensor, int)}. */
  public static Tensor tensordot(Tensor a, Tensor b, int count) {
    return present("tensordot", "a", a).tensordot(b, count);
  }

  /** {@link Tensor#tensordot(Tensor, int[], int[])}. */
  public static Tensor tensordot(Tensor a, Tensor b, int[] axes, int[] otherAxes) {
    return present("tensordot", "a", a).tensordot(b, axes, otherAxes);
  }

  /** {@link Tensor#vectorNorm(int...)}. */
  public static Tensor vectorNorm(Tensor x, int... axes) {
    return present("vectorNorm", "x", x).vectorNorm(axes);
  }

  /** {@link Tensor#vectorNorm(Axes, double)}. */
  public static Tensor vectorNorm(Tensor x, Axes axes, double order) {
    return present("vectorNorm", "x", x).vectorNorm(axes, order);
  }

  /** {@link Tensor#matrixNorm()}. */
  public static Tensor matrixNorm(Tensor a) {
    return matrixNorm(a, MatrixNorm.FROBENIUS);
  }

  /** {@link Tensor#matrixNorm(MatrixNorm)}. */
  public static Tensor matrixNorm(Tensor a, MatrixNorm norm) {
    return matrixNorm(a, norm, false);
  }

  /** {@link Tensor#matrixNorm(MatrixNorm, boolean)}. */
  public static Tensor matrixNorm(Tensor a, MatrixNorm norm, boolean keepDims) {
    return present("matrixNorm", "a", a).matrixNorm(norm, keepDims);
  }

  private static Lstsq lstsqOf(Tensor[] parts) {
    return new Lstsq(parts[0], parts[1], parts[2], parts[3]);
  }
}
