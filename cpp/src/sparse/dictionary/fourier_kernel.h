// Complex transforms of kLanes signals at once, for fast convolution.
//
// A spectrum is [group][position][real, imaginary][kLanes], aligned. Its frequencies are in
// bit-reversed order, which convolution does not mind.
#pragma once

#include "runtime/dispatch.h"

namespace basilar::sparse {

inline constexpr int kPointFloats = 2 * kLanes;

struct MirroredPair {
  int near;
  int far;
};

// The positions of a frequency and its negative, for `pair` from 0 to size / 2.
[[gnu::always_inline]] constexpr MirroredPair mirrored_pair(int pair) {
  if (pair < 2) return {pair, pair};
  const int half_octave = 1 << (31 - __builtin_clz(pair - 1));
  const int near = pair - 1 + half_octave;
  return {near, 6 * half_octave - 1 - near};
}

struct FourierView {
  int size;               // a power of two, from 64
  const float* twiddles;  // size / 2 complex numbers
};

// Real filters from each input to each lane, as their spectra at the near one of each
// mirrored pair: [group][input][size / 2 + 1][real, imaginary][kLanes].
struct FilterBankView {
  int inputs;
  int groups;
  const float* spectra;
};

// One group, in place.
template <Isa>
void transform(const FourierView& fourier, float* group);

// output = the sum of the filtered `active` lanes of `input`.
template <Isa>
void filter(int size, const FilterBankView& bank, const int* active, int count, const float* input,
            float* output);

// Where the real and imaginary parts of an inverse transform go, from position `first` on.
struct Unpacking {
  int first;
  int counts[2];
  float* targets[2];
  int pitch;
};

// One group, unscaled; it is overwritten.
template <Isa>
void invert(const FourierView& fourier, float* group, const Unpacking& unpacking);

}  // namespace basilar::sparse
