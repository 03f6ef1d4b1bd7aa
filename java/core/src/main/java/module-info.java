/** Tensors with scoped lifetimes and a real memory budget. */
@SuppressWarnings("module") // The Kotlin and Spark modules are built after this one.
module io.tensorscope {
  requires static java.desktop;
  requires static java.management;
  requires static jdk.jfr;

  exports io.tensorscope;
  exports io.tensorscope.fft;
  exports io.tensorscope.interop;
  exports io.tensorscope.io;
  exports io.tensorscope.linalg;
  exports io.tensorscope.nn;
  exports io.tensorscope.onnx;
  exports io.tensorscope.text;
  exports io.tensorscope.internal to
      io.tensorscope.kotlin,
      io.tensorscope.spark;
}
