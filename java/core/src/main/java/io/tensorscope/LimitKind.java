package io.tensorscope;

/** The limit that refused an allocation. */
public enum LimitKind {
  /** The limit of the current scope or one of its ancestors. */
  SCOPE,
  /** The limit on all tensor memory: {@link TensorMemory#limitBytes()}. */
  PROCESS,
  /** What the operating system or the container has left. */
  SYSTEM,
  /** The Java heap, which could not hold a copy of a tensor. */
  HEAP,
  /** The disk that a scope spills to. */
  DISK
}
