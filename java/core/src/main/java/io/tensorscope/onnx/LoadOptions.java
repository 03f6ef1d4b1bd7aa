package io.tensorscope.onnx;

/**
 * How a model is loaded: {@code LoadOptions.defaults().mapWeights()}. It is immutable, so each
 * method returns new options.
 */
public final class LoadOptions {
  private static final LoadOptions DEFAULTS = new LoadOptions(false, false);

  final boolean mapsWeights;
  final boolean freezesInitializers;

  private LoadOptions(boolean mapsWeights, boolean freezesInitializers) {
    this.mapsWeights = mapsWeights;
    this.freezesInitializers = freezesInitializers;
  }

  /** Returns the options of {@link OnnxModel#load(java.nio.file.Path)}. */
  public static LoadOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Uses weights in external files in place. The system then pages them in and out and shares them
   * among processes, and they count against no limit. Products with them are slower, as they are
   * not packed. The files must not change while the model is open.
   *
   * <p>Quantised weights and those of convolutions are still packed into memory. Weights are copied
   * if they are in a jar, or do not start at a multiple of their element's size.
   */
  public LoadOptions mapWeights() {
    return new LoadOptions(true, freezesInitializers);
  }

  /**
   * Treats every initializer as a constant, so that no run can {@linkplain
   * OnnxModel#overridableInputs override} it. A file that lists its weights as inputs runs faster
   * so, since constants are folded and packed.
   */
  public LoadOptions freezeInitializers() {
    return new LoadOptions(mapsWeights, true);
  }
}
