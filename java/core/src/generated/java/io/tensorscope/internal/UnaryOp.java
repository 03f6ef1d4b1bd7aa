// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

public enum UnaryOp {
  ABS("abs"),
  NEGATIVE("negative"),
  POSITIVE("positive"),
  CONJ("conj"),
  SIGN("sign"),
  SQUARE("square"),
  RECIPROCAL("reciprocal"),
  SQRT("sqrt"),
  CEIL("ceil"),
  FLOOR("floor"),
  TRUNC("trunc"),
  ROUND("round"),
  EXP("exp"),
  EXPM1("expm1"),
  LOG("log"),
  LOG1P("log1p"),
  LOG2("log2"),
  LOG10("log10"),
  ERF("erf"),
  SIN("sin"),
  COS("cos"),
  TAN("tan"),
  ASIN("asin"),
  ACOS("acos"),
  ATAN("atan"),
  SINH("sinh"),
  COSH("cosh"),
  TANH("tanh"),
  ASINH("asinh"),
  ACOSH("acosh"),
  ATANH("atanh"),
  ISFINITE("isfinite"),
  ISINF("isinf"),
  ISNAN("isnan"),
  SIGNBIT("signbit"),
  LOGICAL_NOT("logicalNot"),
  BITWISE_INVERT("bitwiseInvert");

  private final String text;

  UnaryOp(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
