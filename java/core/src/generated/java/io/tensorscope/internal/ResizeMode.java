// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum ResizeMode {
  NEAREST("nearest"),
  NEAREST_EXACT("nearestExact"),
  LINEAR("linear"),
  CUBIC("cubic");

  private final String text;

  ResizeMode(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
