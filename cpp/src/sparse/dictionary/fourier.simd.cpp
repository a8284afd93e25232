#include "runtime/simd.h"
#include "sparse/dictionary/fourier_kernel.h"

namespace basilar::sparse {
namespace {

constexpr int kMaxLevels = kRegisters == 32 ? 3 : 2;  // of butterflies between a load and a store

// SegmentSpan b of a level holds a polynomial modulo x^n - w[b]², and splits into blocks 2b and 2b
// + 1, its remainders by x^(n/2) - w[b] and x^(n/2) + w[b]. The inverse joins them again.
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
void filter<kIsa>(int size, const FilterBankView& bank, const int* active, int count,
                  const float* input, float* output) {
  const std::int64_t group_floats = std::int64_t{size} * kPointFloats;
  const std::int64_t filter_floats = (size / 2 + 1) * kPointFloats;
  constexpr int kMaxInputs = 16;  // at a time: the prefetcher follows only so many streams
  for (int group = 0; group < bank.groups; ++group) {
    for (int done = 0; done < count; done += kMaxInputs) {
      const int inputs = count - done < kMaxInputs ? count - done : kMaxInputs;
      const float *signals[kMaxInputs], *filters[kMaxInputs];
      for (int i = 0; i < inputs; ++i) {
        const int lane = active[done + i];
        signals[i] = input + lane / kLanes * group_floats + lane % kLanes;
        filters[i] = bank.spectra + (group * bank.inputs + lane) * filter_floats;
      }
      for (int pair = 0; pair <= size / 2; ++pair) {
        const MirroredPair positions = mirrored_pair(pair);
        const std::int64_t near = positions.near * kPointFloats, far = positions.far * kPointFloats;
        for (int column = 0; column < kLanes; column += kWidth) {
          float* out = output + group * group_floats + column;
          const Vec zero(0.f);
          // The products with the filter's real and imaginary parts, for each of four numbers.
          Vec times_real[4] = {zero, zero, zero, zero}, times_imag[4] = {zero, zero, zero, zero};
          const std::int64_t places[4] = {near, near + kLanes, far, far + kLanes};
          if (done > 0) {
            unrolled<4>([&](auto k)
                            BASILAR_INLINE_LAMBDA { times_real[k] = load(out + places[k]); });
          }
          for (int i = 0; i < inputs; ++i) {
            const float* spectrum = filters[i] + pair * kPointFloats + column;
            const Vec real = load(spectrum), imag = load(spectrum + kLanes);
            unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA {
              const Vec x(signals[i][places[k]]);
              times_real[k] = xsimd::fma(x, real, times_real[k]);
              times_imag[k] = xsimd::fma(x, imag, times_imag[k]);
            });
          }
          store(out + places[2], times_real[2] + times_imag[3]);
          store(out + places[3], times_real[3] - times_imag[2]);
          store(out + places[0], times_real[0] - times_imag[1]);
          store(out + places[1], times_real[1] + times_imag[0]);
        }
      }
    }
  }
}

template <>
void invert<kIsa>(const FourierView& fourier, float* group, const Unpacking& unpacking) {
  run<true>(fourier, group);
  for (int part = 0; part < 2; ++part) {
    const float* from = group + unpacking.first * kPointFloats + part * kLanes;
    float* to = unpacking.targets[part];
    const std::int64_t pitch = unpacking.pitch;
    for (int left = unpacking.counts[part]; left > 0; --left, from += kPointFloats, to += pitch) {
      unrolled<kLanes / kWidth>(
          [&](auto v) BASILAR_INLINE_LAMBDA { store(to + v * kWidth, load(from + v * kWidth)); });
    }
  }
}

}  // namespace basilar::sparse
