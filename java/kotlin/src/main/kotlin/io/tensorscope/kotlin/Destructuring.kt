// Kotlin does not destructure Java records by itself. These allow `val (values, indices) = x.topK(3)`.

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Tensor
import io.tensorscope.TopK
import io.tensorscope.UniqueAll
import io.tensorscope.UniqueCounts
import io.tensorscope.UniqueInverse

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
