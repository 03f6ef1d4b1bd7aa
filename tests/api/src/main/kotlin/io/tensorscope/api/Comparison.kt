package io.tensorscope.api

/** What is wrong with an artifact whose dump was [committed] and is now [actual], or null if nothing is. */
fun compare(artifact: String, committed: String, actual: String): String? {
  val lost = lost(committed, actual)
  val gained = facts(actual) - facts(committed)
  val verdict = when {
    lost.isNotEmpty() -> "public API was removed or its signature changed, which breaks users. Put it back."
    gained.isNotEmpty() -> "public API was added. If it is meant to stay for good, run `./dev apiDump`."
    else -> return null
  }
  return (listOf("$artifact: $verdict") + lost.map { "  - $it" } + gained.map { "  + $it" }).joinToString("\n")
}

/** What users could rely on and no longer can. */
fun lost(committed: String, actual: String): Set<String> = facts(committed) - facts(actual)

/** Each indented line of a dump, after the name of its type. */
private fun facts(dump: String): Set<String> = buildSet {
  var type = ""
  for (line in dump.lines().filter(String::isNotBlank)) {
    if (line.startsWith(" ")) add("$type: ${line.trim()}") else type = line
  }
}
