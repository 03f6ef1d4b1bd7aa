package io.tensorscope.kotlin

import io.tensorscope.DType.FLOAT32
import io.tensorscope.ScopeOptions
import io.tensorscope.Tensor
import io.tensorscope.TensorMemory
import io.tensorscope.TensorOutOfMemoryException
import io.tensorscope.TensorScope
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.async
import kotlinx.coroutines.cancel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.joinAll
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.Executors
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.random.Random

@Tag("lifetime")
class CoroutinesTest : LeakCheck() {
  @Test
  fun `the scope follows the coroutine and waits for its children`(): Unit = runBlocking {
    val names = ConcurrentLinkedQueue<String>()
    withTensorScope("request") {
      withContext(Dispatchers.IO) { names += currentName() }
      launch(Dispatchers.Default) {
        delay(20)
        vector(1)
        names += currentName()
      }
    }

    assertThat(names).containsExactly("request", "request")
  }

  @Test
  fun `a suspended coroutine gives its thread the whole stack back`() {
    tensorScope("bottom") {
      tensorScope("top") {
        runBlocking {
          val seen = CompletableDeferred<String>()
          launch { withTensorScope("suspended") { seen.await() } }
          yield()
          seen.complete(currentName())
          assertThat(seen.await()).isEqualTo("top")
        }
      }
      assertThat(currentName()).isEqualTo("bottom")
    }
  }

  @Test
  fun `the limits of enclosing scopes of either kind apply`() {
    suspend fun allocate() = withTensorScope("inner") { Tensor.zeros(FLOAT32, 1 shl 20) }

    val blocking = assertThrows<TensorOutOfMemoryException> {
      tensorScope("blocking", 1.MiB) { runBlocking { allocate() } }
    }
    val suspending = assertThrows<TensorOutOfMemoryException> {
      runBlocking { withTensorScope("suspending", 1.MiB) { withContext(Dispatchers.IO) { allocate() } } }
    }

    val nested = assertThrows<TensorOutOfMemoryException> {
      runBlocking { withTensorScope("nested", 1.MiB) { runBlocking { allocate() } } }
    }

    assertThat(nested.scopeName()).isEqualTo("nested")
    assertThat(blocking.scopeName()).isEqualTo("blocking")
    assertThat(suspending.scopeName()).isEqualTo("suspending")
  }

  @Test
  fun `options may name another parent`(): Unit = runBlocking {
    TensorScope.create("other").use { other ->
      withTensorScope("outer") {
        withTensorScope(ScopeOptions.named("child").parent(other)) {
          vector(1)
          assertThat(other.usedBytes()).isPositive()
        }
      }
    }
  }

  @Test
  fun `a context element lends a scope without closing it`(): Unit = runBlocking {
    TensorScope.create("weights").use { weights ->
      val tensor = withContext(Dispatchers.IO + weights.asContextElement()) { vector(7) }

      assertValues(tensor, 7)
      assertThat(weights.usedBytes()).isPositive()
    }
  }

  @Test
  fun `a coroutine resumed inside another's scope does not close with it`(): Unit = runBlocking {
    val started = CompletableDeferred<Unit>()
    val otherEnded = CompletableDeferred<Unit>()
    val survivor = async(Dispatchers.Unconfined) {
      started.await()
      withTensorScope {
        val tensor = vector(7)
        otherEnded.await()
        tensor.getLong(0)
      }
    }
    withTensorScope { started.complete(Unit) }
    otherEnded.complete(Unit)

    assertThat(survivor.await()).isEqualTo(7)
  }

  /** Runs [neighbour], which lets a coroutine make a scope, and returns whether that scope outlives it. */
  private suspend fun survives(dispatcher: CoroutineContext, neighbour: suspend (() -> Unit) -> Unit): Boolean =
    coroutineScope {
      val (started, neighbourEnded) = List(2) { CompletableDeferred<Unit>() }
      val survivor = async(dispatcher) {
        started.await()
        withTensorScope("B") {
          val tensor = vector(7)
          neighbourEnded.await()
          !tensor.isClosed
        }
      }
      neighbour { started.complete(Unit) }
      neighbourEnded.complete(Unit)
      survivor.await()
    }

  @Test
  fun `a coroutine that a nested event loop runs does not join the scope around that loop`(): Unit = runBlocking {
    fun block(start: () -> Unit) = runBlocking {
      start()
      delay(10)
    }

    assertThat(survives(EmptyCoroutineContext) { withTensorScope("A") { block(it) } }).isTrue()
    assertThat(survives(EmptyCoroutineContext) { tensorScope("A") { block(it) } }).isTrue()
    assertThat(survives(EmptyCoroutineContext) { runBlocking { withTensorScope("A") { block(it) } } }).isTrue()
  }

  @Test
  fun `an unconfined coroutine does not join the blocking scope that resumes it`(): Unit = runBlocking {
    assertThat(survives(Dispatchers.Unconfined) { tensorScope("A") { it() } }).isTrue()
  }

  @Test
  fun `each runBlocking's coroutines stay under the scope around it`() {
    suspend fun limitingScope() =
      assertThrows<TensorOutOfMemoryException> { withTensorScope { Tensor.zeros(FLOAT32, 1 shl 20) } }.scopeName()

    tensorScope("outer", 2.MiB) {
      runBlocking {
        val outer = async { limitingScope() }
        val inner = withTensorScope("inner", 1.MiB) { runBlocking { async { limitingScope() }.await() } }
        assertThat(listOf(outer.await(), inner)).containsExactly("outer", "inner")
        assertThat(tensorScope("blocking", 1.MiB) { runBlocking { coroutineScope { limitingScope() } } })
          .isEqualTo("blocking")
      }
    }
  }

  @Test
  fun `computeTensorSuspending hands over its own result and leaves an outer one`(): Unit = runBlocking {
    withTensorScope {
      val outer = vector(1, 2)
      lateinit var intermediate: Tensor
      val result = withTensorScope {
        assertThat(computeTensorSuspending { outer }).isSameAs(outer)
        val own = computeTensorSuspending {
          intermediate = outer.copy()
          withContext(Dispatchers.IO) { intermediate.flip() }
        }
        assertThat(intermediate.isClosed).isTrue()
        assertValues(own, 2, 1)
        own
      }

      assertThat(result.isClosed).isTrue()
      assertValues(outer, 1, 2)
    }
  }

  @Test
  fun `a result that cancellation drops is freed`(): Unit = runBlocking {
    lateinit var result: Tensor
    launch {
      val caller = this
      computeTensorSuspending {
        result = vector(1)
        caller.cancel()
        result
      }
    }.join()

    assertThat(result.isClosed).isTrue()
  }

  /** The fault of tfjs#8223 and kotlinx.coroutines#3504. */
  @Test
  fun `1000 coroutines hop and are cancelled, and none touches another's tensors`() {
    // Held to the end, so that it cannot be the collector that frees them.
    val tensors = ConcurrentLinkedQueue<Tensor>()
    Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { single ->
      val dispatchers = listOf(single, Dispatchers.Default, Dispatchers.IO, Dispatchers.Unconfined)
      runBlocking {
        val jobs = List(1000) { id -> launch(dispatchers[id % 4]) { wander(id, dispatchers, tensors) } }
        val random = Random(1)
        for (job in jobs.shuffled(random).take(500)) {
          if (random.nextInt(10) == 0) delay(1)
          job.cancel()
        }
        jobs.joinAll()

        assertThat(jobs.count { it.isCancelled }).isBetween(1, 500)
        for (dispatcher in dispatchers) {
          repeat(100) { launch(dispatcher) { assertThat(TensorScope.current()).isNull() } }
        }
      }
    }

    assertThat(TensorMemory.usedBytes()).isZero()
    assertThat(tensors).hasSizeGreaterThan(500 * HOPS).allMatch { it.isClosed }
  }

  private suspend fun wander(id: Int, dispatchers: List<CoroutineDispatcher>, all: MutableCollection<Tensor>) {
    val random = Random(id)
    withTensorScope("coroutine $id") {
      val own = List(HOPS) { hop ->
        withContext(dispatchers.random(random)) {
          delay(random.nextLong(3))
          assertThat(currentName()).isEqualTo("coroutine $id")
          computeTensorSuspending {
            val values = vector(id.toLong(), hop.toLong()).also(all::add)
            yield()
            computeTensor { values.copy() }.also(all::add)
          }
        }
      }
      own.forEachIndexed { hop, tensor -> assertValues(tensor, id, hop) }
    }
  }

  private fun currentName(): String = TensorScope.current().name()

  private companion object {
    const val HOPS = 8
  }
}
