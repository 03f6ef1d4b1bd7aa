package io.tensorscope;

/**
 * {@link TensorMemory} for JMX, as {@code io.tensorscope:type=TensorMemory}. It is registered by
 * {@link TensorMemory#registerMBean()}, or by {@code -Dtensorscope.jmx=true}. Use this interface
 * for a proxy, and do not implement it: it may gain methods.
 */
public interface TensorMemoryMXBean {
  /** See {@link TensorMemory#usedBytes()}. */
  long getUsedBytes();

  /** See {@link TensorMemory#peakBytes()}. */
  long getPeakBytes();

  /** See {@link TensorMemory#cachedBytes()}. */
  long getCachedBytes();

  /** See {@link TensorMemory#mappedBytes()}. */
  long getMappedBytes();

  /** See {@link TensorMemory#spilledBytes()}. */
  long getSpilledBytes();

  /** See {@link MemoryReport#unspentReservedBytes()}. */
  long getUnspentReservedBytes();

  /** See {@link TensorMemory#limitBytes()}. */
  long getLimitBytes();

  /** See {@link TensorMemory#setLimitBytes(long)}. */
  void setLimitBytes(long bytes);

  /** See {@link MemoryReport#limitSource()}. */
  String getLimitSource();

  /** The text of {@link TensorMemory#report()}. */
  String report();

  /** See {@link TensorMemory#trim()}. */
  void trim();
}
