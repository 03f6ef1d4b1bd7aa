// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum NanReduction {
  NANSUM("nansum"),
  NANPROD("nanprod"),
  NANMEAN("nanmean"),
  NANVAR("nanvar"),
  NANSTD("nanstd"),
  NANMAX("nanmax"),
  NANMIN("nanmin"),
  NANARGMAX("nanargmax"),
  NANARGMIN("nanargmin"),
  NANMEDIAN("nanmedian");

  private final String text;

  NanReduction(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
