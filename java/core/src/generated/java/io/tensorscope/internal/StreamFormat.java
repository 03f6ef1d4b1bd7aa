// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum StreamFormat {
  NPY("npy"),
  NPZ("npz"),
  SAFE_TENSORS("safeTensors");

  private final String text;

  StreamFormat(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
