// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum FftOp {
  FFT("fft"),
  IFFT("ifft"),
  RFFT("rfft"),
  IRFFT("irfft"),
  HFFT("hfft"),
  IHFFT("ihfft"),
  FFT2("fft2"),
  IFFT2("ifft2"),
  RFFT2("rfft2"),
  IRFFT2("irfft2"),
  FFTN("fftn"),
  IFFTN("ifftn"),
  RFFTN("rfftn"),
  IRFFTN("irfftn");

  private final String text;

  FftOp(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
