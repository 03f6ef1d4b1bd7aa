package io.tensorscope.text;

/**
 * How far a call of an {@link Embedder} or a {@link Reranker} has come. Texts are taken longest
 * first, so later ones go faster.
 *
 * @param doneTexts how many texts are finished
 * @param totalTexts how many the call has
 * @param doneTokens how many tokens the model has read for the finished ones, without padding
 */
public record TextProgress(int doneTexts, int totalTexts, long doneTokens) {}
