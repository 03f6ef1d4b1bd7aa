/** Tokenizers, and models that embed and rank texts. */
package io.tensorscope.text;
