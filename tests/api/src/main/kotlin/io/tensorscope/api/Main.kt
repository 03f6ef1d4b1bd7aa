package io.tensorscope.api

import java.io.File
import java.util.zip.ZipFile
import kotlin.system.exitProcess

/** Takes `apiCheck` or `apiDump`, the folder of the dumps, and the jars, which must be on the class path too. */
fun main(args: Array<String>) {
  val (command, folder) = args
  val complaints = args.drop(2).map(::File).mapNotNull { jar ->
    val file = File(folder, jar.name.replace(Regex("""-\d.*"""), ".txt"))
    val actual = dump(classesIn(jar))
    val committed = if (file.exists()) file.readText() else ""
    if (command == "apiDump" && lost(committed, actual).isEmpty()) {
      file.writeText(actual)
      null
    } else {
      compare(file.nameWithoutExtension, committed, actual)
    }
  }
  complaints.forEach(System.err::println)
  if (complaints.isNotEmpty()) exitProcess(1)
}

private fun classesIn(jar: File): List<Class<*>> = ZipFile(jar).use { zip ->
  zip.entries().toList()
    .filter { it.name.endsWith(".class") && !it.name.endsWith("-info.class") }
    .map { Class.forName(it.name.removeSuffix(".class").replace('/', '.'), false, ClassLoader.getSystemClassLoader()) }
}
