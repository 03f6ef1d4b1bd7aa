// Which scope a coroutine is in. Its thread's current scope may be another coroutine's, since a nested
// `runBlocking` runs the outer one's coroutines too, and an unconfined one resumes inside whatever woke it.

package io.tensorscope.kotlin

import io.tensorscope.TensorScope
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Job
import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.jvm.internal.CoroutineStackFrame

/** The scope of the running coroutine, whose context this is. Where that cannot be told, it has none. */
internal fun CoroutineContext.callersScope(): TensorScope? {
  val current = TensorScope.current()
  if (current == null || this[ScopeElement] != null) return current
  val turns = ScopeElement.turns()
  if (isOnEventLoop()) return scopeAroundRunBlocking(current, turns)
  val resumesInPlace = (this[ContinuationInterceptor] as? CoroutineDispatcher)?.isDispatchNeeded(this) == false
  return current.takeIf { turns.isEmpty() && !resumesInPlace }
}

/** A `runBlocking` ends before the code that called it, so its coroutines may use that code's scope. */
private fun CoroutineContext.scopeAroundRunBlocking(
  current: TensorScope,
  turns: List<ScopeElement.Turn>,
): TensorScope? {
  val own = runBlockingJob() ?: return null
  val stuck = turns.filter { it.context.isOnEventLoop() }
  val sibling = stuck.lastOrNull { it.context.runBlockingJob() === own }
  if (sibling != null) return sibling.found?.top()
  // The thread's scope is right for the innermost `runBlocking`. An outer one has a second coroutine,
  // which is stuck in the inner one's call.
  val knownOuter = stuck.distinctBy { it.context.runBlockingJob() }.size
  return current.takeIf { isAloneIn(own) || countRunBlocking() <= knownOuter + 1 }
}

/** Whether this is the body of [root], perhaps within the likes of `coroutineScope`, with nothing launched. */
private fun CoroutineContext.isAloneIn(root: Job): Boolean {
  val tree = generateSequence(root) { it.children.singleOrNull() }.toList()
  // Only a job that runs as a call in its parent is a frame.
  return tree.last() === this[Job] && tree.last().children.none() && tree.drop(1).all { it is CoroutineStackFrame }
}

// None of these has a public type.
private fun CoroutineContext.isOnEventLoop(): Boolean =
  this[ContinuationInterceptor]?.javaClass?.simpleName == "BlockingEventLoop"

private fun CoroutineContext.runBlockingJob(): Job? = jobs().find { it.javaClass.simpleName == "BlockingCoroutine" }

private fun countRunBlocking(): Long = StackWalker.getInstance().walk { frames ->
  frames.filter { it.methodName == "joinBlocking" && it.className.endsWith(".BlockingCoroutine") }.count()
}
