package io.tensorscope;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs each test in a scope, and fails it if any memory outlives that scope. */
public final class NoLeaks implements BeforeEachCallback, AfterEachCallback {
  private long before;
  private TensorScope scope;

  @Override
  public void beforeEach(ExtensionContext context) {
    before = TensorMemory.usedBytes();
    scope = TensorScope.open("test");
  }

  @Override
  public void afterEach(ExtensionContext context) {
    scope.close();
    assertThat(TensorScope.current()).isNull();
    assertThat(TensorMemory.usedBytes()).as("bytes still charged").isLessThanOrEqualTo(before);
  }
}
