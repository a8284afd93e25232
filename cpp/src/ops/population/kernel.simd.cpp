#include "ops/population/kernel.h"

#include "runtime/simd.h"

namespace basilar {

template <>
void sum_channels<kIsa>(const ChannelSumJob& given) {
  const ChannelSumJob job = given;
  constexpr int kVectors = kLanes / kWidth, kHalf = kWidth / 2;
  const DoubleVec rounder(job.rounder);
  for (std::ptrdiff_t i = 0; i < job.sums; ++i) {
    const float* planes = job.input.data + i * job.fibers * job.lanes;
    DoubleVec total(0.0);
    for (int first = 0; first < job.lanes; first += kLanes) {
      alignas(64) float channels[kLanes];
      unrolled<kVectors>([&](auto v) BASILAR_INLINE_LAMBDA {
        Vec sum(0.f);
        for (std::ptrdiff_t f = 0, at = first + v * kWidth; f < job.fibers; ++f, at += job.lanes) {
          sum = xsimd::fma(load(job.weights + at), load(planes + at), sum);
        }
        store(channels + v * kWidth, sum);
      });
      DoubleVec part(0.0);
      unrolled<2 * kVectors>([&](auto h) BASILAR_INLINE_LAMBDA {
        const DoubleVec term = (DoubleVec::load_aligned(channels + h * kHalf) + rounder) - rounder;
        part = h == 0 ? term : part + term;
      });
      total += part;
    }
    job.result[i] = xsimd::reduce_add(total);
  }
}

}  // namespace basilar
