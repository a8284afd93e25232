#include "ops/transpose_tile.h"
#include "scores/kernels.h"
#include "scores/sums.simd.h"

namespace basilar::kates {

template <>
double filtered_energy<kIsa>(const float (&sections)[4][5], const float* sound,
                             std::ptrdiff_t length, int lead) {
  double energies[kLanes] = {}, total = 0;
  for (int column = 0; column < kLanes; column += kWidth) {
    Vec state[4][2] = {};
    for (std::ptrdiff_t n = -lead; n < length; n += kWidth) {
      Vec tile[kWidth], sum(0.f);
      load_transposed(sound + column * length + n, length, tile);
      for (Vec value : tile) {
        unrolled<4>([&](int k) BASILAR_INLINE_LAMBDA {
          const auto& [b0, b1, b2, a1, a2] = sections[k];
          const Vec out = xsimd::fma(Vec(b0), value, state[k][0]);
          state[k][0] = xsimd::fnma(Vec(a1), out, xsimd::fma(Vec(b1), value, state[k][1]));
          state[k][1] = xsimd::fnma(Vec(a2), out, b2 * value);
          value = out;
        });
        sum = xsimd::fma(value, value, sum);
      }
      if (n >= 0) add_to(energies + column, sum);
    }
  }
  for (const double energy : energies) total += energy;
  return total;
}

template <>
void correlate<kIsa>(const float* input, const float* taps, int tap_count, float* output,
                     std::ptrdiff_t count) {
  constexpr int kVectors = kWidth == 16 ? 4 : 8;
  for (std::ptrdiff_t n = 0; n < count; n += kVectors * kWidth) {
    Vec sums[kVectors];
    unrolled<kVectors>([&](int v) BASILAR_INLINE_LAMBDA {
      sums[v] = Vec::load_unaligned(output + n + v * kWidth);
    });
    for (int j = 0; j < tap_count; ++j) {
      unrolled<kVectors>([&](int v) BASILAR_INLINE_LAMBDA {
        sums[v] =
            xsimd::fma(Vec(taps[j]), Vec::load_unaligned(input + n + j + v * kWidth), sums[v]);
      });
    }
    unrolled<kVectors>(
        [&](int v) BASILAR_INLINE_LAMBDA { sums[v].store_unaligned(output + n + v * kWidth); });
  }
}

}  // namespace basilar::kates
