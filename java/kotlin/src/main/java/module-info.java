/** Operators, indexing and coroutine-aware scopes for TensorScope. */
module io.tensorscope.kotlin {
  requires transitive io.tensorscope;
  requires transitive kotlin.stdlib;
  requires transitive kotlinx.coroutines.core;

  exports io.tensorscope.kotlin;
}
