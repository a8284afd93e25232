#include "ops/samples_kernel.h"
#include "runtime/simd.h"

namespace basilar {

template <>
SampleMeasure measure_samples<kIsa>(const float* samples, std::int64_t count) {
  constexpr int kRun = 64 * kWidth;  // short enough for a float32 sum
  // As integers, the magnitudes of infinity and NaN lie above all others.
  IntVec peak(0);
  double energy = 0;
  const auto add = [&](Vec x, Vec sum) BASILAR_INLINE_LAMBDA {
    peak = xsimd::max(peak, xsimd::bitwise_cast<std::int32_t>(xsimd::abs(x)));
    return sum + x * x;
  };
  for (std::int64_t n = 0; n < count;) {
    const std::int64_t end = count - n > kRun ? n + kRun : count;
    Vec sum(0.f);
    for (; n + kWidth <= end; n += kWidth) sum = add(Vec::load_unaligned(samples + n), sum);
    if (n < end) {
      alignas(Vec) float rest[kWidth] = {};
      for (int i = 0; n < end; ++n, ++i) rest[i] = samples[n];
      sum = add(load(rest), sum);
    }
    energy += xsimd::reduce_add(sum);
  }
  return {__builtin_bit_cast(float, xsimd::reduce_max(peak)), energy};
}

}  // namespace basilar
