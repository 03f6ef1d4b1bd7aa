// Kotlin does not destructure Java classes by itself. These allow `val (values, indices) = x.topK(3)`.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Histogram
import io.tensorscope.Shape
import io.tensorscope.Tensor
import io.tensorscope.TopK
import io.tensorscope.UniqueAll
import io.tensorscope.UniqueCounts
import io.tensorscope.UniqueInverse
import io.tensorscope.linalg.Eigen
import io.tensorscope.linalg.Lstsq
import io.tensorscope.linalg.Lu
import io.tensorscope.linalg.Qr
import io.tensorscope.linalg.Slogdet
import io.tensorscope.linalg.Svd

/** [TopK.values]. */
public operator fun TopK.component1(): Tensor = values()

/** [TopK.indices]. */
public operator fun TopK.component2(): Tensor = indices()

/** [UniqueCounts.values]. */
public operator fun UniqueCounts.component1(): Tensor = values()

/** [UniqueCounts.counts]. */
public operator fun UniqueCounts.component2(): Tensor = counts()

/** [UniqueInverse.values]. */
public operator fun UniqueInverse.component1(): Tensor = values()

/** [UniqueInverse.inverseIndices]. */
public operator fun UniqueInverse.component2(): Tensor = inverseIndices()

/** [UniqueAll.values]. */
public operator fun UniqueAll.component1(): Tensor = values()

/** [UniqueAll.indices]. */
public operator fun UniqueAll.component2(): Tensor = indices()

/** [UniqueAll.inverseIndices]. */
public operator fun UniqueAll.component3(): Tensor = inverseIndices()

/** [UniqueAll.counts]. */
public operator fun UniqueAll.component4(): Tensor = counts()

/** [Histogram.counts]. */
public operator fun Histogram.component1(): Tensor = counts()

/** [Histogram.edges]. */
public operator fun Histogram.component2(): Tensor = edges()

/** [Svd.u]. */
public operator fun Svd.component1(): Tensor = u()

/** [Svd.s]. */
public operator fun Svd.component2(): Tensor = s()

/** [Svd.vh]. */
public operator fun Svd.component3(): Tensor = vh()

/** [Qr.q]. */
public operator fun Qr.component1(): Tensor = q()

/** [Qr.r]. */
public operator fun Qr.component2(): Tensor = r()

/** [Lu.p]. */
public operator fun Lu.component1(): Tensor = p()

/** [Lu.l]. */
public operator fun Lu.component2(): Tensor = l()

/** [Lu.u]. */
public operator fun Lu.component3(): Tensor = u()

/** [Eigen.eigenvalues]. */
public operator fun Eigen.component1(): Tensor = eigenvalues()

/** [Eigen.eigenvectors]. */
public operator fun Eigen.component2(): Tensor = eigenvectors()

/** [Slogdet.sign]. */
public operator fun Slogdet.component1(): Tensor = sign()

/** [Slogdet.logabsdet]. */
public operator fun Slogdet.component2(): Tensor = logabsdet()

/** [Lstsq.x]. */
public operator fun Lstsq.component1(): Tensor = x()

/** [Lstsq.residuals]. */
public operator fun Lstsq.component2(): Tensor = residuals()

/** [Lstsq.rank]. */
public operator fun Lstsq.component3(): Tensor = rank()

/** [Lstsq.s]. */
public operator fun Lstsq.component4(): Tensor = s()

/** The length of axis 0: `val (rows, columns) = x.shape`. */
public operator fun Shape.component1(): Long = get(0)

/** The length of axis 1. */
public operator fun Shape.component2(): Long = get(1)

/** The length of axis 2. */
public operator fun Shape.component3(): Long = get(2)

/** The length of axis 3. */
public operator fun Shape.component4(): Long = get(3)

/** The length of axis 4. */
public operator fun Shape.component5(): Long = get(4)
