package io.tensorscope.api

import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource
import java.io.File
import java.net.URLClassLoader
import javax.tools.ToolProvider
import kotlin.io.path.createTempDirectory

class CompatibilityTest {
  @TempDir lateinit var folder: File

  @ParameterizedTest
  @CsvSource(
    delimiter = '|',
    value = [
      "public void run() {}       | void run() {}             | Api: void run()",
      "public void run() {}       | public void run(int x) {} | Api: void run()",
      "public void run() {}       | public final void run() {} | Api: void run()",
      "List<String> names         | List<Object> names        | Api: java.util.List<String> names()",
      "throws java.io.IOException | throws Exception          | Api: void read(long...) throws java.io.IOException",
      "long...                    | long[]                    | Api: void read(long...) throws java.io.IOException",
      "T extends Number           | T extends Integer         | Api: class <T extends Number>",
      "LEFT, RIGHT                | LEFT                      | Api\$Side: RIGHT",
      "public void inherited      | void inherited            | Api: void inherited()",
      "implements Cloneable       | ''                        | Api: implements Cloneable",
      "public Api()               | Api()                     | Api: constructor()",
      "public enum                | enum                      | Api\$Side: enum",
    ],
  )
  fun `a removal or a changed signature is a break`(old: String, new: String, lost: String) {
    assertThat(verdictOn(old, new)).contains("removed or its signature changed", "  - $lost").doesNotContain("apiDump")
  }

  @Test
  fun `an addition asks for a new dump`() {
    assertThat(verdictOn("LEFT,", "LEFT, MIDDLE,")).contains("./dev apiDump", "  + Api\$Side: MIDDLE")
  }

  @Test
  fun `what users cannot see may change`() {
    assertThat(verdictOn("int secret", "long secret")).isNull()
    assertThat(verdictOn("Base", "Root")).isNull()
  }

  @Test
  fun `a Kotlin function has its parameters' names, defaults and nullability`() {
    assertThat(dump(listOf(Class.forName("io.tensorscope.api.FixturesKt"), hidden().javaClass))).isEqualTo(
      """
      io.tensorscope.api.FixturesKt
        Kotlin file
        suspend fun <T : Number> List<T>.first(limit: Long? = ..., vararg axes: IntArray): T?
        operator fun String.minus(suffix: String): String

      """.trimIndent(),
    )
  }

  private fun verdictOn(old: String, new: String): String? {
    assertThat(SOURCE).contains(old)
    return compare("sample", dumpOf(SOURCE), dumpOf(SOURCE.replace(old, new)))
  }

  private fun dumpOf(source: String): String {
    val classes = createTempDirectory(folder.toPath()).toFile()
    val file = classes.resolve("Api.java").apply { writeText(source) }
    assertThat(
      ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", "-cp", "$classes", "$file"),
    ).isZero()
    return URLClassLoader(arrayOf(classes.toURI().toURL())).use { loader ->
      dump(classes.listFiles()!!.filter { it.extension == "class" }.map { loader.loadClass(it.nameWithoutExtension) })
    }
  }

  private companion object {
    const val SOURCE = """
      class Base implements Cloneable { public void inherited() {} }

      public class Api<T extends Number> extends Base {
        public enum Side { LEFT, RIGHT }
        int secret;
        public Api() {}
        public void run() {}
        public java.util.List<String> names() { return null; }
        public void read(long... shape) throws java.io.IOException {}
      }
    """
  }
}
