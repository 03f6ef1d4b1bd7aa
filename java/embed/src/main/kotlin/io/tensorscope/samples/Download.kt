package io.tensorscope.samples

import java.io.IOException
import java.net.ProxySelector
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse.BodyHandlers
import java.nio.file.Path
import java.time.Duration
import kotlin.io.path.createParentDirectories
import kotlin.io.path.exists
import kotlin.io.path.moveTo
import kotlin.io.path.name
import kotlin.io.path.outputStream

private const val BAR_WIDTH = 30

/** Fetches a file of a model on the Hugging Face hub to the same name in [folder], unless it is there. */
fun download(model: String, file: String, folder: Path) {
  val target = folder.resolve(file)
  if (target.exists()) return
  val uri = URI("${System.getenv("HF_ENDPOINT") ?: "https://huggingface.co"}/$model/resolve/main/$file")
  val client = HttpClient.newBuilder().followRedirects(HttpClient.Redirect.NORMAL).proxy(ProxySelector.getDefault())
  val request = HttpRequest.newBuilder(uri).timeout(Duration.ofMinutes(5)).build()
  val response = client.build().send(request, BodyHandlers.ofInputStream())

  // A download that is cut short must not leave a file that looks finished.
  val draft = target.createParentDirectories().resolveSibling("${target.name}.part")
  response.body().use { body ->
    if (response.statusCode() != 200) throw IOException("$uri answered with status ${response.statusCode()}")
    val total = response.headers().firstValueAsLong("Content-Length").orElse(0)
    var done = 0L
    draft.outputStream().use { out ->
      for (piece in generateSequence { body.readNBytes(1 shl 20).takeIf { it.isNotEmpty() } }) {
        out.write(piece)
        done += piece.size
        val bar = "#".repeat((BAR_WIDTH * done / maxOf(total, done)).toInt()).padEnd(BAR_WIDTH)
        System.err.print("\r[%s] %5.1f MB  %s".format(bar, done / 1e6, file))
      }
    }
  }
  System.err.println()
  draft.moveTo(target, overwrite = true)
}
