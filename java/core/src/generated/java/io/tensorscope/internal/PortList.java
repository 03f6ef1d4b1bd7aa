// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum PortList {
  INPUTS("inputs"),
  OVERRIDABLE("overridable"),
  OUTPUTS("outputs");

  private final String text;

  PortList(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
