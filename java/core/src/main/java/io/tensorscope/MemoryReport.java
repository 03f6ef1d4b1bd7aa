package io.tensorscope;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Where the tensor memory is. {@code toString()} gives it as a tree, for people to read.
 *
 * <p>Other threads go on while a report is taken, so its figures may not add up exactly.
 */
public sealed interface MemoryReport permits Reports.Report {
  /** See {@link TensorMemory#usedBytes()}. */
  long usedBytes();

  /** See {@link TensorMemory#peakBytes()}. */
  long peakBytes();

  /** See {@link TensorMemory#cachedBytes()}. */
  long cachedBytes();

  /** See {@link TensorMemory#mappedBytes()}. */
  long mappedBytes();

  /** See {@link TensorMemory#spilledBytes()}. */
  long spilledBytes();

  /** The part of {@link #usedBytes()} that scopes have reserved and not yet spent. */
  long unspentReservedBytes();

  /** See {@link TensorMemory#limitBytes()}. */
  long limitBytes();

  /** Where the limit comes from, in words, such as {@code -Dtensorscope.memory.limit}. */
  String limitSource();

  /** How many tensors are open, views included. */
  long tensorCount();

  /** The open scopes that have no parent, largest first. */
  List<ScopeUsage> scopes();

  /** The tensors that belong to no scope, as if they had one. Its peak is its present use. */
  ScopeUsage unscoped();

  /** One scope of a report. */
  sealed interface ScopeUsage permits Reports.Scope {
    /** See {@link TensorScope#name()}. */
    String name();

    /** See {@link TensorScope#usedBytes()}. */
    long usedBytes();

    /** See {@link TensorScope#peakBytes()}. */
    long peakBytes();

    /** Its own limit, if it has one. */
    OptionalLong limitBytes();

    /** What is set aside for it, spent or not. */
    long reservedBytes();

    /** How many tensors it owns itself. */
    long tensorCount();

    /** The few of them that cost it most, largest first. */
    List<TensorUsage> largestTensors();

    /** Its open children, largest first. */
    List<ScopeUsage> children();
  }

  /** One tensor of a report. */
  sealed interface TensorUsage permits Reports.Entry {
    /** The type of its elements. */
    DType dtype();

    /** Its shape. */
    Shape shape();

    /** What its scope pays for its storage, which is zero for a view of another scope's tensor. */
    long bytes();

    /** The line that made it, under {@code -Dtensorscope.debug=true}. */
    Optional<String> madeAt();
  }
}
