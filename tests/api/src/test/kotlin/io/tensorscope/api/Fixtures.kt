package io.tensorscope.api

suspend fun <T : Number> List<T>.first(limit: Long? = null, vararg axes: Int): T? =
  getOrNull(axes.size + limit.hashCode())

operator fun String.minus(suffix: String): String = removeSuffix(suffix)

internal fun hidden() = Hidden()

internal class Hidden
