/** LangChain4j's models and store, computed in this process and inside a memory limit. */
package io.tensorscope.langchain4j;
