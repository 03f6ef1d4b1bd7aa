/** Decompositions and linear systems, in {@link io.tensorscope.linalg.Linalg}. */
package io.tensorscope.linalg;
