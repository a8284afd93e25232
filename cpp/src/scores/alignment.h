// By how much one signal lags another.
#pragma once

#include <array>
#include <span>

#include "runtime/parallel.h"
#include "scores/buffers.h"

namespace basilar::kates {

// For transforms of up to this size.
inline constexpr int kSharedTransformSize = 16384;
const float* shared_twiddles();

// The lag of y, among all lags, at which its covariance with x is largest in magnitude.
int bulk_delay(std::span<const float> x, std::span<const float> y);

inline constexpr std::size_t kBandLagFloats = (3 * kSharedTransformSize / 2 + 1) * kPointFloats;

struct BandSignal {
  Rows rows;
  const double* energy;  // of each band, roughly
};

// The lag of each band of y, within kMaxBandLag, at which its product with x's is largest.
std::array<int, kLanes> band_lags(const BandSignal& x, const BandSignal& y, int samples,
                                  float* scratch, Worker& worker);

}  // namespace basilar::kates
