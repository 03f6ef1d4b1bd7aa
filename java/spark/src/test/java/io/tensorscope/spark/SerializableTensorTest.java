package io.tensorscope.spark;

import static io.tensorscope.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tensorscope.DType;
import io.tensorscope.Shape;
import io.tensorscope.Tensor;
import io.tensorscope.TensorOutOfMemoryException;
import io.tensorscope.TensorScope;
import io.tensorscope.io.TensorFormatException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializerInstance;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.reflect.ClassTag;

class SerializableTensorTest {
  private static final ClassTag<SerializableTensor> TAG = ClassTag.apply(SerializableTensor.class);
  private static final List<SerializerInstance> SERIALIZERS =
      List.of(
          new JavaSerializer(new SparkConf()).newInstance(),
          new KryoSerializer(new SparkConf()).newInstance(),
          new KryoSerializer(
                  new SparkConf()
                      .set("spark.kryo.registrationRequired", "true")
                      .registerKryoClasses(new Class<?>[] {SerializableTensor.class}))
              .newInstance());

  @AutoClose private final TensorScope scope = TensorScope.open("test");

  @ParameterizedTest
  @EnumSource
  void everyViewKeepsItsBits(DType dtype) {
    Tensor x = randomBits(dtype);
    List<Tensor> views =
        List.of(
            x,
            x.transpose(),
            x.slice("::-1, 1::2"),
            x.slice("2").broadcastTo(3, 7),
            x.slice("1, 1"),
            x.slice(":0"));
    for (SerializerInstance serializer : SERIALIZERS) {
      for (Tensor view : views) {
        ByteBuffer bytes = serializer.serialize(SerializableTensor.of(view), TAG);
        assertSameBits(serializer.deserialize(bytes, TAG).toTensor(), view);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void chunksMayEndAnywhere(DType dtype) throws IOException {
    Tensor view = randomBits(dtype).transpose();
    HeapCopy sent = HeapCopy.of(view, 16);
    int larger = Math.max(24, 2 * dtype.itemSize());
    HeapCopy received = WireFormat.read(new ByteArrayInputStream(bytesOf(sent)), larger);
    assertThat(received.chunks()).hasSizeGreaterThan(1).hasSizeLessThan(sent.chunks().size());
    assertSameBits(received.toTensor(), view);
  }

  @Test
  void itIsAValueThatOutlivesItsTensor() {
    Tensor x = Tensor.of(new float[] {1, 2});
    SerializableTensor copy = SerializableTensor.of(x);
    assertThat(copy)
        .isEqualTo(SerializableTensor.of(x))
        .hasSameHashCodeAs(SerializableTensor.of(x))
        .isNotEqualTo(SerializableTensor.of(x.reshape(2, 1)))
        .isNotEqualTo(SerializableTensor.of(x.add(1)))
        .hasToString("SerializableTensor(float32[2])");
    scope.close();
    try (TensorScope later = TensorScope.open()) {
      copy.toTensor().fill(0);
      assertThat(copy.toTensor().toFloatArray()).containsExactly(1, 2);
    }
  }

  @Test
  void aCopyThatCannotFitIsRefusedBeforeItsFirstChunk() {
    long bytes = Runtime.getRuntime().maxMemory();
    assertThatExceptionOfType(TensorOutOfMemoryException.class)
        .isThrownBy(() -> HeapCopy.allocate(DType.INT8, Shape.of(bytes), 1 << 20))
        .satisfies(refusal -> assertThat(refusal.requestedBytes()).isEqualTo(bytes));
  }

  @Test
  void everyFlippedBitAndEveryCutIsNoticed() throws IOException {
    byte[] intact = bytesOf(HeapCopy.of(randomBits(FLOAT32), HeapCopy.CHUNK_BYTES));
    for (int at = 0; at < intact.length; at++) {
      assertIsCorrupt(Arrays.copyOf(intact, at));
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        byte[] damaged = intact.clone();
        damaged[at] ^= (byte) (1 << bit);
        assertIsCorrupt(damaged);
      }
    }
  }

  @Test
  void everySerializerReportsDamage() {
    for (SerializerInstance serializer : SERIALIZERS) {
      ByteBuffer bytes = serializer.serialize(SerializableTensor.of(randomBits(FLOAT32)), TAG);
      int element = bytes.limit() - 20;
      ByteBuffer cut = bytes.duplicate().limit(element);
      assertThatThrownBy(() -> serializer.deserialize(cut, TAG))
          .hasStackTraceContaining("TensorFormatException: a serialised tensor is corrupt");
      bytes.put(element, (byte) ~bytes.get(element));
      assertThatThrownBy(() -> serializer.deserialize(bytes, TAG))
          .hasStackTraceContaining("its elements do not match their checksum");
    }
  }

  private static void assertIsCorrupt(byte[] bytes) {
    assertThatExceptionOfType(TensorFormatException.class)
        .isThrownBy(() -> WireFormat.read(new ByteArrayInputStream(bytes), HeapCopy.CHUNK_BYTES))
        .withMessageStartingWith("a serialised tensor is corrupt: ");
  }

  private static byte[] bytesOf(HeapCopy copy) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    WireFormat.write(copy, bytes);
    return bytes.toByteArray();
  }

  private static Tensor randomBits(DType dtype) {
    byte[] bytes = new byte[35 * dtype.itemSize()];
    new Random(1).nextBytes(bytes);
    return dtype == DType.BOOL ? Tensor.of(bytes, 5, 7).greater(0) : Tensor.of(bytes, dtype, 5, 7);
  }

  private static void assertSameBits(Tensor actual, Tensor expected) {
    assertThat(actual.dtype()).isEqualTo(expected.dtype());
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(bits(actual)).isEqualTo(bits(expected));
  }

  private static byte[] bits(Tensor tensor) {
    ByteBuffer bits = ByteBuffer.allocate((int) tensor.size() * tensor.dtype().itemSize());
    tensor.copyTo(0, bits);
    return bits.array();
  }
}
