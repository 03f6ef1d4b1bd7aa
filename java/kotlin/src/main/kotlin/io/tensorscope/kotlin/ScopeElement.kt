@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.TensorScope
import io.tensorscope.internal.ScopeStack
import kotlinx.coroutines.ThreadContextElement
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext

/**
 * Makes this scope current for a coroutine, on whichever thread it runs, and does not close it:
 * `withContext(weights.asContextElement()) { }` is the suspending form of [TensorScope.callInside].
 */
public fun TensorScope.asContextElement(): CoroutineContext.Element = ScopeElement(this)

/** Swaps a thread's whole stack of scopes for one scope, each time that a coroutine resumes on it. */
internal class ScopeElement(private val scope: TensorScope) :
  AbstractCoroutineContextElement(ScopeElement),
  ThreadContextElement<ScopeElement.Turn> {

  /** A coroutine's time on a thread, with the scopes and the turn that it found there. */
  class Turn(val context: CoroutineContext, val found: ScopeStack?, val outer: Turn?)

  override fun updateThreadContext(context: CoroutineContext): Turn =
    Turn(context, ScopeStack.enter(scope, JobCancellation(context)), latest.get()).also(latest::set)

  override fun restoreThreadContext(context: CoroutineContext, oldState: Turn) {
    ScopeStack.restore(oldState.found)
    latest.set(oldState.outer)
  }

  override fun toString(): String = scope.toString()

  companion object Key : CoroutineContext.Key<ScopeElement> {
    private val latest = ThreadLocal<Turn?>()

    /** The turns in progress on this thread, innermost first. */
    fun turns(): List<Turn> = generateSequence(latest.get(), Turn::outer).toList()
  }
}
