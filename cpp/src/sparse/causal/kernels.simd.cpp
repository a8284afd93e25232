#include "sparse/causal/kernels.h"

#include "runtime/simd.h"

namespace basilar::sparse {
namespace {

constexpr int kGroupVectors = kLanes / kWidth;

}  // namespace

template <>
void add_drive<kIsa>(const AtomsView& atoms, const float* samples, int count, int lead,
                     Range frames, float* drive) {
  constexpr int kSums = kDriveMargin, kFrames = kSums / kGroupVectors;
  const std::int64_t stride = atoms.stride, lanes = atoms.lanes;
  for (int group = 0; group * kLanes < lanes; ++group) {
    const float* columns = atoms.columns + std::int64_t{group} * atoms.length * kLanes;
    const int length = atoms.group_lengths[group];
    for (int first = frames.begin; first < frames.end; first += kFrames) {
      // The taps at which any of these frames meets a new sample.
      const std::int64_t start = first * stride - lead, last_start = start + (kFrames - 1) * stride;
      const std::int64_t begin = last_start < 0 ? -last_start : 0;
      const std::int64_t end = count - start < length ? count - start : length;
      Vec sums[kSums];
      unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA { sums[i] = Vec(0.f); });
      for (std::int64_t n = begin; n < end; ++n) {
        const float *taps = columns + n * kLanes, *x = samples + (start + n);
        unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA {
          sums[i] = xsimd::fma(load(taps + i % kGroupVectors * kWidth),
                               Vec(x[i / kGroupVectors * stride]), sums[i]);
        });
      }
      unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA {
        float* target = drive + (first + i / kGroupVectors) * lanes + group * kLanes +
                        i % kGroupVectors * kWidth;
        store(target, load(target) + sums[i]);
      });
    }
  }
}

}  // namespace basilar::sparse
