/** Discrete Fourier transforms, in {@link io.tensorscope.fft.Fft}. */
package io.tensorscope.fft;
