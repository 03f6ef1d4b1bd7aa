package io.tensorscope.onnx;

import java.time.Duration;

/**
 * What one node took in a run, as {@link RunOptions#onProfile} reports it.
 *
 * @param name the node's name, or else that of its first output
 * @param operator its operator, or the name of the fusion that it ends, such as {@code Linear}
 * @param calls how often it ran, which is more than once in a loop
 * @param time the time of all its calls; that of an {@code If} or a loop is without its own nodes
 * @param peakBytes the most that the whole run held while the node ran, without inputs and weights
 */
public record NodeProfile(
    String name, String operator, long calls, Duration time, long peakBytes) {}
