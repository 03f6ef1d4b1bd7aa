package io.tensorscope.kotlin

import io.tensorscope.internal.Cancellation
import kotlinx.coroutines.ExperimentalCoroutinesApi
import kotlinx.coroutines.Job
import kotlinx.coroutines.ensureActive
import kotlin.coroutines.CoroutineContext

/** Tells ops whether the coroutine that resumed on a thread with [context] has been cancelled. */
internal class JobCancellation(context: CoroutineContext) : Cancellation {
  // The end of a `coroutineScope` or `withTimeout` goes on in its caller with no notice to the thread.
  // The caller's job is then the one that counts, and a completed job has forgotten its parent.
  private val jobs = context.jobs().toList()

  private fun cancelled(): Job? = jobs.firstOrNull { !it.isCompleted }?.takeIf { it.isCancelled }

  override fun isCancelled(): Boolean = cancelled() != null

  override fun throwIfCancelled() {
    cancelled()?.ensureActive()
  }
}

/** The job of this context, and then its ancestors. */
@OptIn(ExperimentalCoroutinesApi::class)
internal fun CoroutineContext.jobs(): Sequence<Job> = generateSequence(this[Job]) { it.parent }
