@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

/** This many times 2^10 bytes. */
public val Int.KiB: Long get() = toLong().KiB

/** This many times 2^10 bytes. Overflow throws [ArithmeticException]. */
public val Long.KiB: Long get() = Math.multiplyExact(this, 1L shl 10)

/** This many times 2^20 bytes. */
public val Int.MiB: Long get() = toLong().MiB

/** This many times 2^20 bytes. Overflow throws [ArithmeticException]. */
public val Long.MiB: Long get() = Math.multiplyExact(this, 1L shl 20)

/** This many times 2^30 bytes. */
public val Int.GiB: Long get() = toLong().GiB

/** This many times 2^30 bytes. Overflow throws [ArithmeticException]. */
public val Long.GiB: Long get() = Math.multiplyExact(this, 1L shl 30)
