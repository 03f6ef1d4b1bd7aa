/**
 * Runs ONNX models inside the memory budget. {@link io.tensorscope.onnx.OnnxModel} is the start.
 */
package io.tensorscope.onnx;
