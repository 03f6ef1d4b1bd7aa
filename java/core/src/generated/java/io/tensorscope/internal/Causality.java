// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum Causality {
  NONE("none"),
  FROM_FIRST_KEY("fromFirstKey"),
  TO_LAST_KEY("toLastKey");

  private final String text;

  Causality(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
