package io.tensorscope.tests;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("compiler")
class KotlinSuspensionTest {
  @Test
  void suspendingInsideAThreadsScopeDoesNotCompile(@TempDir Path folder) throws IOException {
    String source =
        """
        import io.tensorscope.kotlin.*
        suspend fun a() = tensorScope { kotlinx.coroutines.yield() }
        suspend fun b() = computeTensor { kotlinx.coroutines.yield(); TODO() }
        """;
    Path file = Files.writeString(folder.resolve("Bad.kt"), source);

    assertThatThrownBy(
            KotlinCompiler.start(folder, "classes", List.of(file.toString()))::awaitSuccess)
        .hasMessageFindingMatch("Bad.kt:2:\\d+: error: suspension functions can only be called")
        .hasMessageFindingMatch("Bad.kt:3:\\d+: error: suspension functions can only be called");
  }
}
