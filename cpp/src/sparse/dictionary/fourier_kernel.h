// Banks of filters, applied to spectra.
#pragma once

#include "ops/fourier_kernel.h"

namespace basilar::sparse {

// Real filters from each input to each lane, as their spectra at the near one of each
// mirrored pair: [group][input][size / 2 + 1][real, imaginary][kLanes].
struct FilterBankView {
  int inputs;
  int groups;
  const float* spectra;
};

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
