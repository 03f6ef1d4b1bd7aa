@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.TensorScope
import io.tensorscope.internal.ScopeStack
import kotlinx.coroutines.ThreadContextElement
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.CoroutineContext

/**
 * Makes this scope current for a coroutine, on whichever thread it runs, and does not close it:
 * `withContext(weights.asContextElement()) { }` is the suspending form of [TensorScope.callInside].
 */
public fun TensorScope.asContextElement(): CoroutineContext.Element = ScopeElement(this)

/** Swaps a thread's whole stack of scopes for one scope, each time that a coroutine resumes on it. */
internal class ScopeElement(private val scope: TensorScope) :
  AbstractCoroutineContextElement(ScopeElement),
  ThreadContextElement<ScopeElement.Saved> {

  class Saved(val stack: ScopeStack?, val installed: Boolean?)

  override fun updateThreadContext(context: CoroutineContext): Saved =
    Saved(ScopeStack.enter(scope), installed.get()).also { installed.set(true) }

  override fun restoreThreadContext(context: CoroutineContext, oldState: Saved) {
    ScopeStack.restore(oldState.stack)
    installed.set(oldState.installed)
  }

  override fun toString(): String = scope.toString()

  companion object Key : CoroutineContext.Key<ScopeElement> {
    /** Set while a thread runs a coroutine that has a scope. */
    private val installed = ThreadLocal<Boolean?>()

    /**
     * Whether this thread's current scope is another coroutine's, as when that one has just resumed an
     * unconfined coroutine in place. A child of it would be closed when the other coroutine ends.
     */
    fun isForeignTo(context: CoroutineContext): Boolean =
      installed.get() == true && context[this] == null && !isBlocking(context)

    /** A `runBlocking` ends before the code that called it. Its dispatcher has no public type. */
    private fun isBlocking(context: CoroutineContext): Boolean =
      context[ContinuationInterceptor]?.javaClass?.simpleName == "BlockingEventLoop"
  }
}
