#include "runtime/simd.h"
#include "sparse/dictionary/fourier_kernel.h"

namespace basilar::sparse {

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
  inverse_transform<kIsa>(fourier, group);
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
