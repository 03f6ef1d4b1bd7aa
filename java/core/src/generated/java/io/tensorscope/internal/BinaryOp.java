// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum BinaryOp {
  ADD("add"),
  SUBTRACT("subtract"),
  MULTIPLY("multiply"),
  DIVIDE("divide"),
  FLOOR_DIVIDE("floorDivide"),
  REMAINDER("remainder"),
  POW("pow"),
  MAXIMUM("maximum"),
  MINIMUM("minimum"),
  ATAN2("atan2"),
  HYPOT("hypot"),
  LOGADDEXP("logaddexp"),
  COPYSIGN("copysign"),
  NEXTAFTER("nextafter"),
  EQUAL("equal"),
  NOT_EQUAL("notEqual"),
  LESS("less"),
  LESS_EQUAL("lessEqual"),
  GREATER("greater"),
  GREATER_EQUAL("greaterEqual"),
  LOGICAL_AND("logicalAnd"),
  LOGICAL_OR("logicalOr"),
  LOGICAL_XOR("logicalXor"),
  BITWISE_AND("bitwiseAnd"),
  BITWISE_OR("bitwiseOr"),
  BITWISE_XOR("bitwiseXor"),
  BITWISE_LEFT_SHIFT("bitwiseLeftShift"),
  BITWISE_RIGHT_SHIFT("bitwiseRightShift");

  private final String text;

  BinaryOp(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
