package io.tensorscope.text;

import io.tensorscope.internal.Arguments;
import io.tensorscope.internal.JavaHeap;
import io.tensorscope.internal.JavaHeap.Remedy;
import java.util.List;

/** Takes a caller's list of texts. */
final class Texts {
  private Texts() {}

  /** A copy that the caller cannot change meanwhile, and that has no null. */
  static String[] copy(String op, String name, List<String> texts) {
    int size = Arguments.present(op, name, texts).size();
    String[] copy =
        texts.toArray(
            (String[]) JavaHeap.newArray(op, String.class, size, 8L * size, Remedy.FEWER_TEXTS));
    for (int i = 0; i < copy.length; i++) {
      if (copy[i] == null) {
        throw new NullPointerException(op + ": " + name + "[" + i + "] is null");
      }
    }
    return copy;
  }
}
