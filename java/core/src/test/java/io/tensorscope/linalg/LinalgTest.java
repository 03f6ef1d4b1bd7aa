package io.tensorscope.linalg;

import static io.tensorscope.DType.COMPLEX64;
import static io.tensorscope.DType.FLOAT64;
import static io.tensorscope.linalg.TensorLinalgException.Reason.NOT_FINITE;
import static io.tensorscope.linalg.TensorLinalgException.Reason.NOT_POSITIVE_DEFINITE;
import static io.tensorscope.linalg.TensorLinalgException.Reason.SINGULAR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.tensorscope.NoLeaks;
import io.tensorscope.ScopeOptions;
import io.tensorscope.Tensor;
import io.tensorscope.TensorRandom;
import io.tensorscope.TensorScope;
import io.tensorscope.TensorTimeoutException;
import io.tensorscope.fft.Fft;
import io.tensorscope.nn.Nn;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What the conformance suite cannot ask of NumPy. */
@ExtendWith(NoLeaks.class)
class LinalgTest {
  @Test
  void aFailureNamesTheFirstBadMatrixOfItsBatch() {
    Tensor stack = Tensor.eye(FLOAT64, 3).broadcastTo(40, 500, 3, 3).copy();
    stack.setDouble(0, 39, 7, 1, 1);
    stack.setDouble(0, 12, 345, 2, 2);

    TensorLinalgException failure =
        catchThrowableOfType(TensorLinalgException.class, () -> Linalg.inv(stack));

    assertThat(failure)
        .hasMessage("inv: the 3 by 3 matrix at [12, 345] of a batch of [40, 500] is singular");
    assertThat(failure.batchIndex()).containsExactly(12, 345);
    assertThat(failure.reason()).isEqualTo(SINGULAR);
  }

  @Test
  void aFailureGivesItsReason() {
    Tensor indefinite = Tensor.of(new double[][] {{1, 2}, {2, 1}});

    assertThatExceptionOfType(TensorLinalgException.class)
        .isThrownBy(() -> Linalg.cholesky(indefinite))
        .withMessage("cholesky: the 2 by 2 matrix is not positive definite")
        .matches(it -> it.reason() == NOT_POSITIVE_DEFINITE && it.batchIndex().length == 0);
    assertThatExceptionOfType(TensorLinalgException.class)
        .isThrownBy(() -> Linalg.svd(indefinite.divide(0)))
        .matches(it -> it.reason() == NOT_FINITE);
  }

  @Test
  void aTimeoutStopsALargeDecomposition() {
    Tensor large = TensorRandom.seeded(1).normal(FLOAT64, 4000, 4000);

    try (TensorScope scope =
        TensorScope.open(ScopeOptions.named("hasty").timeout(Duration.ofMillis(50)))) {
      assertThatExceptionOfType(TensorTimeoutException.class).isThrownBy(() -> Linalg.inv(large));
    }
  }

  @Test
  void nothingDropsAnImaginaryPartSilently() {
    Tensor spectrum = Fft.fft(Tensor.of(new float[] {1, 2, 3}));

    assertThat(spectrum.dtype()).isEqualTo(COMPLEX64);
    assertThatIllegalArgumentException()
        .isThrownBy(spectrum::toFloatArray)
        .withMessageContaining("take real(), imag() or abs() first");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Nn.softmax(spectrum, 0))
        .withMessageStartingWith("softmax: not defined on complex numbers");
  }
}
