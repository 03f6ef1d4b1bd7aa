// Kotlin cannot extend Java's static methods, so these stand in for the factories of Tensor. They take any mix of
// primitive numbers.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.DType
import io.tensorscope.Shape
import io.tensorscope.Tensor
import io.tensorscope.TensorRandom
import io.tensorscope.fft.Fft
import io.tensorscope.internal.Arguments.narrow

/** [Shape.of], with [Int] and [Long] lengths in any mix. Every factory takes a shape. */
public fun shapeOf(vararg lengths: Number): Shape = Shape.of(*wholes(lengths))

/** [Tensor.zeros]. */
public fun zeros(dtype: DType, vararg lengths: Number): Tensor = Tensor.zeros(dtype, *wholes(lengths))

/** [Tensor.zeros] with a shape. */
public fun zeros(dtype: DType, shape: Shape): Tensor = Tensor.zeros(dtype, shape)

/** [Tensor.ones]. */
public fun ones(dtype: DType, vararg lengths: Number): Tensor = Tensor.ones(dtype, *wholes(lengths))

/** [Tensor.ones] with a shape. */
public fun ones(dtype: DType, shape: Shape): Tensor = Tensor.ones(dtype, shape)

/** [Tensor.full]. */
public fun full(dtype: DType, shape: Shape, value: Number): Tensor =
  value.widen({ Tensor.full(dtype, shape, it) }, { Tensor.full(dtype, shape, it) })

/** [Tensor.eye]. */
public fun eye(dtype: DType, rows: Number, columns: Number = rows, k: Number = 0): Tensor =
  Tensor.eye(dtype, rows.whole(), columns.whole(), k.whole())

/** [Tensor.arange] from 0. */
public fun arange(stop: Number, dtype: DType? = null): Tensor = arange(0, stop, 1, dtype)

/** [Tensor.arange]. With no dtype, it is `INT64` if all three numbers are integers, and otherwise `FLOAT64`. */
public fun arange(start: Number, stop: Number, step: Number = 1, dtype: DType? = null): Tensor =
  if (listOf(start, stop, step).all { number -> number.widen({ true }, { false }) }) {
    Tensor.arange(dtype ?: DType.INT64, start.toLong(), stop.toLong(), step.toLong())
  } else {
    Tensor.arange(dtype ?: DType.FLOAT64, start.real(), stop.real(), step.real())
  }

/** [Tensor.linspace]. */
public fun linspace(
  start: Number,
  stop: Number,
  count: Number,
  dtype: DType = DType.FLOAT64,
  endpoint: Boolean = true,
): Tensor = Tensor.linspace(dtype, start.real(), stop.real(), count.whole(), endpoint)

/** [Fft.fftfreq]. */
public fun fftfreq(length: Number, spacing: Number = 1): Tensor =
  Fft.fftfreq(narrow("fftfreq", length.whole()), spacing.real())

/** [Fft.rfftfreq]. */
public fun rfftfreq(length: Number, spacing: Number = 1): Tensor =
  Fft.rfftfreq(narrow("rfftfreq", length.whole()), spacing.real())

/** [TensorRandom.uniform] from 0 to 1. */
public fun TensorRandom.uniform(dtype: DType, vararg lengths: Number): Tensor = uniform(dtype, *wholes(lengths))

/** [TensorRandom.uniform]. */
public fun TensorRandom.uniform(low: Number, high: Number, dtype: DType, vararg lengths: Number): Tensor =
  uniform(low.real(), high.real(), dtype, *wholes(lengths))

/** [TensorRandom.uniform] with a shape. */
public fun TensorRandom.uniform(low: Number, high: Number, dtype: DType, shape: Shape): Tensor =
  uniform(low.real(), high.real(), dtype, shape)

/** [TensorRandom.normal] with mean 0 and standard deviation 1. */
public fun TensorRandom.normal(dtype: DType, vararg lengths: Number): Tensor = normal(dtype, *wholes(lengths))

/** [TensorRandom.normal]. */
public fun TensorRandom.normal(mean: Number, std: Number, dtype: DType, vararg lengths: Number): Tensor =
  normal(mean.real(), std.real(), dtype, *wholes(lengths))

/** [TensorRandom.normal] with a shape. */
public fun TensorRandom.normal(mean: Number, std: Number, dtype: DType, shape: Shape): Tensor =
  normal(mean.real(), std.real(), dtype, shape)

/** [TensorRandom.integers]. */
public fun TensorRandom.integers(low: Number, high: Number, dtype: DType, vararg lengths: Number): Tensor =
  integers(low.whole(), high.whole(), dtype, *wholes(lengths))

/** [TensorRandom.integers] with a shape. */
public fun TensorRandom.integers(low: Number, high: Number, dtype: DType, shape: Shape): Tensor =
  integers(low.whole(), high.whole(), dtype, shape)
