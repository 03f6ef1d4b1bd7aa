/**
 * Spring AI's embedding model and a reranker, computed in this process and inside a memory limit.
 */
package io.tensorscope.springai;
