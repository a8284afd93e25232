#include "ops/fourier_kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

constexpr int kMaxLevels = kRegisters == 32 ? 3 : 2;  // of butterflies between a load and a store

// Block b of a level holds a polynomial modulo x^n - w[b]², and splits into blocks 2b and 2b + 1,
// its remainders by x^(n/2) - w[b] and x^(n/2) + w[b]. The inverse joins them again.
template <int Levels, bool Inverse>
BASILAR_INLINE void butterflies(const float* twiddles, float* data, int size, int block) {
  constexpr int kPoints = 1 << Levels;
  const std::int64_t gap = size / kPoints * kPointFloats;
  for (float* point = data; point < data + gap; point += kPointFloats) {
    for (float* column = point; column < point + kLanes; column += kWidth) {
      Vec re[kPoints], im[kPoints];
      unrolled<kPoints>([&](auto i) BASILAR_INLINE_LAMBDA {
        re[i] = load(column + i * gap);
        im[i] = load(column + i * gap + kLanes);
      });
      unrolled<Levels>([&](auto order) BASILAR_INLINE_LAMBDA {
        constexpr int kLevel = Inverse ? Levels - 1 - order : order;
        constexpr int kHalf = kPoints >> (kLevel + 1);
        unrolled<kPoints / 2>([&](auto i) BASILAR_INLINE_LAMBDA {
          constexpr int a = i / kHalf * 2 * kHalf + i % kHalf, b = a + kHalf;
          const float* w = twiddles + 2 * ((block << kLevel) + i / kHalf);
          const Vec cosine(w[0]), sine(w[1]);
          if constexpr (Inverse) {
            const Vec x = re[a] - re[b], y = im[a] - im[b];
            re[a] += re[b];
            im[a] += im[b];
            re[b] = xsimd::fma(x, cosine, y * sine);
            im[b] = xsimd::fnma(x, sine, y * cosine);
          } else {
            const Vec x = xsimd::fnma(im[b], sine, re[b] * cosine);
            const Vec y = xsimd::fma(re[b], sine, im[b] * cosine);
            re[b] = re[a] - x;
            im[b] = im[a] - y;
            re[a] += x;
            im[a] += y;
          }
        });
      });
      unrolled<kPoints>([&](auto i) BASILAR_INLINE_LAMBDA {
        store(column + i * gap, re[i]);
        store(column + i * gap + kLanes, im[i]);
      });
    }
  }
}

// Depth first, so that all but the top level work within the first-level cache.
template <bool Inverse, int Levels>
void recurse(const float* twiddles, float* data, int size, int block) {
  constexpr int kParts = 1 << Levels, kLeaf = 1 << kMaxLevels;
  if constexpr (!Inverse) butterflies<Levels, false>(twiddles, data, size, block);
  const int part_size = size / kParts;
  for (int part = 0; part < kParts; ++part) {
    float* part_data = data + std::int64_t{part} * part_size * kPointFloats;
    if (part_size == kLeaf) {
      butterflies<kMaxLevels, Inverse>(twiddles, part_data, kLeaf, block * kParts + part);
    } else {
      recurse<Inverse, kMaxLevels>(twiddles, part_data, part_size, block * kParts + part);
    }
  }
  if constexpr (Inverse) butterflies<Levels, true>(twiddles, data, size, block);
}

template <bool Inverse>
void run(const FourierView& fourier, float* group) {
  const int top_levels = (__builtin_ctz(fourier.size) - 1) % kMaxLevels + 1;
  unrolled<kMaxLevels>([&](auto i) BASILAR_INLINE_LAMBDA {
    if (top_levels == i + 1) recurse<Inverse, i + 1>(fourier.twiddles, group, fourier.size, 0);
  });
}

}  // namespace

template <>
void transform<kIsa>(const FourierView& fourier, float* group) {
  run<false>(fourier, group);
}

template <>
void inverse_transform<kIsa>(const FourierView& fourier, float* group) {
  run<true>(fourier, group);
}

}  // namespace basilar
