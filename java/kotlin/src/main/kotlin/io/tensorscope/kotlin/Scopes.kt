@file:OptIn(ExperimentalContracts::class)

@file:JvmName("Tensors")
@file:JvmMultifileClass

package io.tensorscope.kotlin

import io.tensorscope.Batches
import io.tensorscope.ScopeOptions
import io.tensorscope.Tensor
import io.tensorscope.TensorLoop
import io.tensorscope.TensorMemory
import io.tensorscope.TensorScope
import io.tensorscope.internal.Access
import io.tensorscope.internal.Admission
import io.tensorscope.internal.HeldTensors
import io.tensorscope.internal.ScopeState
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import kotlin.contracts.ExperimentalContracts
import kotlin.contracts.InvocationKind
import kotlin.contracts.contract
import kotlin.time.Duration
import kotlin.time.Duration.Companion.nanoseconds
import kotlin.time.toJavaDuration

// The blocking builders are not inline on purpose: an inlined block could suspend, and would leave
// its scope current for whatever the thread ran next.

/**
 * Runs [block] in a new child of the current scope, and frees every tensor that it made.
 *
 * The block cannot suspend; [withTensorScope] is for that. To return a tensor, use [computeTensor].
 *
 * @param name how messages refer to the scope
 * @param limit the bytes that the scope and its descendants may hold, such as `256.MiB`
 */
public fun <T> tensorScope(name: String = UNNAMED, limit: Long? = null, block: () -> T): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return tensorScope(options(name, limit), block)
}

/**
 * As the first [tensorScope], with ways to stop its ops.
 *
 * @param timeout as [ScopeOptions.timeout]
 * @param interruptible as [ScopeOptions.interruptible]
 */
public fun <T> tensorScope(
  name: String = UNNAMED,
  limit: Long? = null,
  timeout: Duration? = null,
  interruptible: Boolean = false,
  block: () -> T,
): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return tensorScope(options(name, limit, timeout, interruptible), block)
}

/** As the first [tensorScope], with [options], which may name another parent. */
public fun <T> tensorScope(options: ScopeOptions, block: () -> T): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return TensorScope.open(options).use { block() }
}

/**
 * Runs [block] in a new child of the current scope, which follows the coroutine from thread to thread.
 *
 * Coroutines started in the block share the scope. When they have all ended, by success, failure or
 * cancellation, it frees every tensor that they made.
 *
 * @param name how messages refer to the scope
 * @param limit the bytes that the scope and its descendants may hold, such as `256.MiB`
 */
public suspend fun <T> withTensorScope(
  name: String = UNNAMED,
  limit: Long? = null,
  block: suspend CoroutineScope.() -> T,
): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return withTensorScope(options(name, limit), block)
}

/**
 * As the first [withTensorScope], with ways to stop its ops.
 *
 * @param timeout as [ScopeOptions.timeout]
 * @param interruptible whether cancelling a coroutine stops its running op, with `CancellationException`,
 *   and an interrupt does, as in [ScopeOptions.interruptible]
 */
public suspend fun <T> withTensorScope(
  name: String = UNNAMED,
  limit: Long? = null,
  timeout: Duration? = null,
  interruptible: Boolean = false,
  block: suspend CoroutineScope.() -> T,
): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return withTensorScope(options(name, limit, timeout, interruptible), block)
}

/** As the first [withTensorScope], with [options]. The wait for a reservation suspends, and can be cancelled. */
public suspend fun <T> withTensorScope(options: ScopeOptions, block: suspend CoroutineScope.() -> T): T {
  contract { callsInPlace(block, InvocationKind.EXACTLY_ONCE) }
  return createChild(options).use { withContext(it.asContextElement(), block) }
}

/**
 * Runs [block] in a new child scope, hands its result to the caller's scope, and frees all else that it
 * made. A result that belongs to an outer scope stays there. The block cannot suspend.
 */
public fun computeTensor(block: () -> Tensor): Tensor = TensorScope.compute<RuntimeException>(block)

/** As [computeTensor], for a block that suspends. If the caller is cancelled, the result is freed too. */
public suspend fun computeTensorSuspending(block: suspend CoroutineScope.() -> Tensor): Tensor =
  computeTensorsSuspending(block)

/**
 * As [computeTensor], for several results: `val (mean, std) = computeTensors { x.mean() to x.std() }`. They may be in
 * a pair, a data class, a list or anything else that [TensorScope.computeAll] takes.
 */
public fun <T> computeTensors(block: () -> T): T = TensorScope.computeAll<T, RuntimeException>(block)

/** As [computeTensors], for a block that suspends. If the caller is cancelled, the results are freed too. */
public suspend fun <T> computeTensorsSuspending(block: suspend CoroutineScope.() -> T): T =
  inChild(UNNAMED, block) { result, child -> HeldTensors.of("computeAll", result).handOver(child, child.parent()) }

/** As [TensorLoop.step], for a pass that suspends. If the caller is cancelled, the state stays as it was. */
public suspend fun <S : Any> TensorLoop<S>.stepSuspending(pass: suspend CoroutineScope.(S) -> S): S =
  inChild(Access.LOOP_PASS, { pass(state()) }) { next, child -> Access.INSTANCE.advance(this, next, child) }

/** Runs [block] in a new child scope, and lets [keep] rescue its result before that closes. */
internal suspend fun <T> inChild(
  name: String,
  block: suspend CoroutineScope.() -> T,
  keep: (T, ScopeState) -> Unit,
): T = createChild(options(name, null)).use { child ->
  // Kept out here, since withContext drops the result of a block that ends after cancellation.
  withContext(child.asContextElement(), block).also { keep(it, Access.INSTANCE.state(child)) }
}

/** [TensorScope.callInside], whose checked exception Kotlin cannot infer. The block cannot suspend. */
public fun <T> TensorScope.inside(block: () -> T): T = callInside<T, RuntimeException>(block)

/** [Batches.map] over slices of at most [rows] rows of this tensor. Kotlin cannot infer its checked exception. */
public fun Tensor.inBatches(rows: Number, work: (Tensor) -> Tensor): Tensor =
  Batches.ofAtMost(rows.whole()).map<RuntimeException>(this, work)

/** As [TensorMemory.assertNoLeaks]: fails if a tensor that was made during [block] is still open. */
public fun assertNoTensorLeaks(block: () -> Unit): Unit = TensorMemory.assertNoLeaks<RuntimeException>(block)

private const val OP = "withTensorScope"
private const val UNNAMED = "unnamed"

internal fun options(
  name: String,
  limit: Long?,
  timeout: Duration? = null,
  interruptible: Boolean = false,
): ScopeOptions {
  var options = ScopeOptions.named(name)
  if (limit != null) options = options.limit(limit)
  if (timeout != null) options = options.timeout(timeout.toJavaDuration())
  return if (interruptible) options.interruptible() else options
}

/** Makes a scope under the caller's, unless [options] name a parent, and waits for any reservation. */
internal suspend fun createChild(options: ScopeOptions): TensorScope {
  val caller = currentCoroutineContext().callersScope()?.let(Access.INSTANCE::state)
  val scope = Access.INSTANCE.scope(OP, options, caller)
  val state = Access.INSTANCE.state(scope)
  if (state.hasReservation()) {
    val woken = Channel<Unit>(Channel.CONFLATED)
    Admission(OP, state, caller) { woken.trySend(Unit) }.use { admission ->
      while (true) {
        val nanos = admission.poll().takeIf { it > 0 } ?: break
        // On the caller's own dispatcher, waking could run its code in the midst of closing a scope.
        withContext(Dispatchers.IO) { withTimeoutOrNull(nanos.nanoseconds) { woken.receive() } }
      }
    }
  }
  return scope
}
