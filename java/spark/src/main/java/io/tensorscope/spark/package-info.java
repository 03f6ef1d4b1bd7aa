/**
 * Tensors in Apache Spark jobs. {@link io.tensorscope.spark.SparkTensors} gives each task a scope
 * and each executor its models, and {@link io.tensorscope.spark.SerializableTensor} travels between
 * them.
 */
package io.tensorscope.spark;
