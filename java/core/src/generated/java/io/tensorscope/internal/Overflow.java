// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum Overflow {
  TRUNCATE("truncate"),
  SPLIT("split"),
  REFUSE("refuse");

  private final String text;

  Overflow(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
