#include "runtime/simd.h"
#include "synapse/power_law/decimator_kernel.h"

namespace basilar {
namespace {

// Several steps at a time share each load of a tap, and hide the latency of the sums.
template <int Together>
void decimate_vector(const DecimationJob job, int lane, int step) {
  const std::ptrdiff_t hop = job.spacing * job.stride;
  for (; step + Together <= job.steps; step += Together) {
    Vec sums[Together];
    unrolled<Together>([&](auto i) BASILAR_INLINE_LAMBDA { sums[i] = Vec(0.f); });
    const float* from = job.from + step * hop + lane;
    for (int t = 0; t < job.tap_count; ++t, from += job.stride) {
      const Vec tap = load(job.taps + t * padded(job.channels) + lane);
      unrolled<Together>([&](auto i) BASILAR_INLINE_LAMBDA {
        sums[i] = xsimd::fma(tap, load(from + i * hop), sums[i]);
      });
    }
    unrolled<Together>([&](auto i) BASILAR_INLINE_LAMBDA {
      store(job.to + (step + i) * job.to_stride + lane, sums[i]);
    });
  }
  if constexpr (Together > 1) decimate_vector<Together / 2>(job, lane, step);
}

}  // namespace

template <>
void decimate<kIsa>(const DecimationJob& job) {
  for (int lane = 0; lane < job.channels; lane += kWidth) decimate_vector<8>(job, lane, 0);
}

}  // namespace basilar
