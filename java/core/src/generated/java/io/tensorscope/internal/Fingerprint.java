// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.

package io.tensorscope.internal;

final class Fingerprint {
  static final long EXPECTED = 0
      ^ ComplexCalls.FINGERPRINT
      ^ CreationCalls.FINGERPRINT
      ^ DataCalls.FINGERPRINT
      ^ DecompositionCalls.FINGERPRINT
      ^ ElementwiseCalls.FINGERPRINT
      ^ FftCalls.FINGERPRINT
      ^ FileCalls.FINGERPRINT
      ^ IndexingCalls.FINGERPRINT
      ^ JvmCalls.FINGERPRINT
      ^ LifetimeCalls.FINGERPRINT
      ^ LinalgCalls.FINGERPRINT
      ^ ManipulationCalls.FINGERPRINT
      ^ NnCalls.FINGERPRINT
      ^ ModelFileCalls.FINGERPRINT
      ^ ModelCalls.FINGERPRINT
      ^ OrderingCalls.FINGERPRINT
      ^ PackedCalls.FINGERPRINT
      ^ RandomCalls.FINGERPRINT
      ^ ReductionCalls.FINGERPRINT
      ^ ReportCalls.FINGERPRINT
      ^ SignalCalls.FINGERPRINT
      ^ SpatialCalls.FINGERPRINT
      ^ StatisticsCalls.FINGERPRINT
      ^ StreamCalls.FINGERPRINT
      ^ TextCalls.FINGERPRINT
      ^ SettingCalls.FINGERPRINT;

  private Fingerprint() {}
}
