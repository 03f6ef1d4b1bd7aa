package io.tensorscope;

import static io.tensorscope.DType.FLOAT32;
import static io.tensorscope.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
@Tag("lifetime")
class OwnershipTest {
  private static final long MIB = 1 << 20;

  @Test
  void aResultBelongsToTheCurrentScopeAndNotToItsOperands() {
    try (TensorScope model = TensorScope.create("model")) {
      Tensor weights = model.callInside(() -> Tensor.ones(FLOAT32, 64, 64));
      long before = model.usedBytes();
      Tensor copy;
      Tensor view;
      try (TensorScope request = TensorScope.open()) {
        copy = weights.copy();
        view = weights.transpose();
      }
      assertThat(List.of(copy, view)).allMatch(Tensor::isClosed);
      assertThat(weights.isClosed()).isFalse();
      assertThat(model.usedBytes()).isEqualTo(before);
    }
  }

  @Test
  void closingAScopeClosesItsDescendantsInAnyOrder() {
    TensorScope before = TensorScope.current();
    TensorScope outer = TensorScope.open("outer");
    TensorScope inner = TensorScope.open("inner");
    TensorScope detached = TensorScope.create(ScopeOptions.named("detached").parent(inner));
    Tensor tensor = Tensor.zeros(UINT8, MIB).moveTo(detached);
    assertThat(outer.usedBytes()).isGreaterThan(MIB).isEqualTo(detached.usedBytes());

    outer.close();
    assertThat(TensorScope.current()).isSameAs(before);
    assertThat(tensor.isClosed()).isTrue();
    assertThat(List.of(inner, detached)).allMatch(it -> it.isClosed() && it.usedBytes() == 0);
    inner.close();
    assertThat(List.of(outer, inner, detached)).allMatch(it -> it.peakBytes() > MIB);
    assertThatThrownBy(() -> TensorScope.open(ScopeOptions.named("late").parent(outer)))
        .isInstanceOf(TensorClosedException.class)
        .hasMessage("open: scope \"outer\" is closed");
  }

  @Test
  void everyUseOfAClosedTensorSaysWhichItWas() {
    Tensor open = Tensor.zeros(FLOAT32, 2, 3);
    Tensor closed;
    try (TensorScope scope = TensorScope.open("import")) {
      closed = Tensor.zeros(FLOAT32, 2, 3);
    }
    List<Consumer<Tensor>> uses =
        List.of(
            Tensor::toFloatArray,
            Tensor::copy,
            Tensor::transpose,
            Tensor::unscope,
            Tensor::moveToParent,
            Tensor::isReadOnly,
            open::assign,
            x -> x.getDouble(0, 0),
            x -> x.setLong(1, 0, 0),
            x -> x.fill(1),
            x -> x.copyTo(0, new int[0], 0, 0));
    for (Consumer<Tensor> use : uses) {
      assertThatThrownBy(() -> use.accept(closed))
          .isInstanceOf(TensorClosedException.class)
          .hasMessageContaining(
              ": float32[2, 3] of scope \"import\" is closed\n  Its scope freed it.");
    }
    assertThat(closed).hasToString("tensor(closed: float32[2, 3] of scope \"import\")");
  }

  @Test
  void computeHandsOverItsResultAndFreesTheRest() throws IOException {
    TensorScope caller = TensorScope.current();
    Tensor result =
        TensorScope.compute(
            () -> {
              Tensor.ones(UINT8, 8 * MIB);
              return Tensor.ones(UINT8, MIB).slice("::2");
            });
    assertThat(result.getLong(-1)).isEqualTo(1);
    assertThat(caller.usedBytes()).isBetween(MIB, MIB + 1024);

    try (TensorScope inner = TensorScope.open()) {
      assertThat(TensorScope.compute(() -> result)).isSameAs(result);
    }
    assertThat(result.isClosed()).isFalse();

    TensorScope.Task<Tensor, IOException> failing =
        () -> {
          Tensor.ones(UINT8, MIB);
          throw new IOException("no");
        };
    assertThatThrownBy(() -> TensorScope.compute(failing)).hasMessage("no");
    assertThat(caller.usedBytes()).isBetween(MIB, MIB + 1024);
  }

  @Test
  void aViewInheritsTheChargeEvenOverItsLimit() {
    try (TensorScope small = TensorScope.create("small", 1024)) {
      Tensor view;
      try (TensorScope owner = TensorScope.open("owner")) {
        Tensor base = Tensor.ones(UINT8, MIB);
        view = small.callInside(() -> base.slice("5"));
        base.close();
        assertThat(owner.usedBytes()).isGreaterThan(MIB);
        assertThat(small.usedBytes()).isLessThan(1024);
      }
      assertThat(view.getLong()).isEqualTo(1);
      assertThat(small.usedBytes()).isGreaterThan(MIB);
      view.close();
      assertThat(small.usedBytes()).isZero();
    }
  }

  @Test
  void aChargeThatLeftWithAViewComesBackWhenTheViewCloses() {
    try (TensorScope scope = TensorScope.open("owner")) {
      Tensor x = Tensor.zeros(DType.UINT8, 1 << 20);
      long used = scope.usedBytes();
      Tensor view = x.slice(":1").unscope();
      assertThat(scope.usedBytes()).isZero();
      view.close();
      assertThat(scope.usedBytes()).isEqualTo(used);
    }
  }

  @Test
  void aMoveToAFullScopeChangesNothing() {
    TensorScope home = TensorScope.current();
    Tensor view = Tensor.ones(UINT8, MIB).slice("1:");
    long before = home.usedBytes();
    try (TensorScope small = TensorScope.create("small", 1024)) {
      assertThatThrownBy(() -> view.moveTo(small))
          .isInstanceOf(TensorOutOfMemoryException.class)
          .hasMessageStartingWith("moveTo: cannot allocate 1.0 MiB for uint8[1048575]");
      assertThat(small.usedBytes()).isZero();
    }
    assertThat(home.usedBytes()).isEqualTo(before);
    assertThat(view.getLong(0)).isEqualTo(1);
  }

  @Test
  void anUnscopedTensorOutlivesItsScope() {
    Tensor kept;
    Tensor raised;
    try (TensorScope scope = TensorScope.open()) {
      kept = Tensor.scalar(1L).unscope();
      raised = Tensor.scalar(2L).moveToParent();
    }
    TensorScope.current().close();
    assertThat(raised.isClosed()).isTrue();
    try (kept) {
      assertThat(kept.getLong()).isEqualTo(1);
    }
    assertThatThrownBy(kept::getLong).hasMessage("getLong: unscoped int64[] is closed");
  }

  @Test
  void tasksEnterAScopeAndLeaveTheirThreadAsItWas() throws Exception {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try (TensorScope request = TensorScope.create("request")) {
      assertThat(thread.submit(TensorScope::current).get()).isNull();
      Tensor tensor =
          CompletableFuture.supplyAsync(
                  () -> {
                    TensorScope.open("never closed");
                    return Tensor.scalar(1L);
                  },
                  request.executor(thread))
              .get();
      assertThat(thread.submit(TensorScope::current).get()).isNull();

      request.close();
      assertThat(tensor.isClosed()).isTrue();
      assertThatThrownBy(() -> request.callInside(() -> Tensor.scalar(1L)))
          .isInstanceOf(TensorClosedException.class)
          .hasMessage("scalar: scope \"request\" is closed");
    } finally {
      thread.shutdown();
    }
  }

  @Test
  void aScopeClosedFromElsewhereIsPoppedAtItsThreadsNextUse() throws Exception {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try {
      thread.submit(() -> TensorScope.open("abandoned")).get().close();
      try (Tensor unscoped = thread.submit(() -> Tensor.scalar(3L)).get()) {
        assertThat(unscoped.getLong()).isEqualTo(3);
      }
    } finally {
      thread.shutdown();
    }
  }

  @Test
  void scopesOpenedInALoopAndNeverClosedGetAClearError() {
    assertThatThrownBy(
            () -> {
              while (true) {
                TensorScope.open();
              }
            })
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("nested 10000 deep");
  }
}
