package io.tensorscope.samples

import opennlp.tools.tokenize.WordpieceTokenizer
import java.nio.file.Path
import java.text.Normalizer
import kotlin.io.path.readLines

/** Turns text into the token ids of an uncased BERT model, given its `vocab.txt`. */
class Vocabulary(file: Path) {
  private val ids = file.readLines().withIndex().associate { (id, token) -> token to id.toLong() }
  private val wordPieces = WordpieceTokenizer(ids.keys, LONGEST_WORD)

  /** The ids from `[CLS]` to `[SEP]`. Text beyond `limit` ids is left out. */
  fun encode(text: String, limit: Int): List<Long> {
    val tokens = normalized(text).split(' ').filter(String::isNotEmpty).flatMap(::pieces)
    return (listOf("[CLS]") + tokens.take(limit - 2) + "[SEP]").map(ids::getValue)
  }

  /** To BERT, a word is unknown as a whole if any part of it is. */
  private fun pieces(word: String): List<String> {
    val pieces = wordPieces.tokenize(word).drop(1).dropLast(1)
    return if ("[UNK]" in pieces) listOf("[UNK]") else pieces
  }

  /** The model was trained on lower case without accents, and the tokenizer leaves that to us. */
  private fun normalized(text: String) = Normalizer
    .normalize(text, Normalizer.Form.NFD)
    .replace(SPACE, " ")
    .replace(INVISIBLE, "")
    .replace(WORD_BY_ITSELF, " $0 ")
    .map(Char::lowercaseChar)
    .joinToString("")

  private companion object {
    const val LONGEST_WORD = 100
    val SPACE = Regex("""[\t\n\r\p{Z}]""")
    val INVISIBLE = Regex("""[\p{Mn}\p{Cc}\p{Cf}\uFFFD]""")
    val WORD_BY_ITSELF = Regex("""[\p{P}\p{Punct}\u3400-\u4DBF\u4E00-\u9FFF\x{20000}-\x{2CEAF}]""")
  }
}
