#pragma once

#include <cstddef>

#include "runtime/dispatch.h"

namespace basilar {

inline constexpr int kWindowsAtOnce = 4;

// For each window w and sample n in order: sums[w][lane] += weights[w][n] * signal[n][lane], with
// the signal squared if asked.
struct WindowJob {
  const float* signal;
  std::ptrdiff_t stride;
  int samples;
  int lanes;
  bool squared;
  int windows;
  const float* weights[kWindowsAtOnce];
  float* sums[kWindowsAtOnce];
};

template <Isa>
void add_to_windows(const WindowJob& job);

// Writes recent + earlier, or its root, or the log of that if floor > 0. Clears both.
// `carried`, unless null, is added to the sum, and then takes over what lies below 0.
template <Isa>
[[gnu::visibility("hidden")]] void finish_window(float* recent, float* earlier, float* carried,
                                                 int lanes, bool root, float floor, float* result);

// The gradient with respect to half of a frame's mean square: 0 in silence, and on the log's floor.
template <Isa>
[[gnu::visibility("hidden")]] void grad_of_power(const float* frame, const float* grad_frame,
                                                 int lanes, float log_floor, bool log,
                                                 float* result);

// The gradient with respect to a sum that may not fall below 0. Where the result was 0, the sum was
// carried into the next one, whose gradient is `later`.
template <Isa>
[[gnu::visibility("hidden")]] void grad_of_carried(const float* result, const float* grad_result,
                                                   const float* later, int lanes, float* grad_sum);

// The transpose of a WindowJob, in which `sums` are such gradients and are only read:
// grad_signal[n][lane] += the sum over w of weights[w][n] * sums[w][lane], times the signal if that
// was squared.
template <Isa>
void spread_windows(const WindowJob& job, float* grad_signal);

}  // namespace basilar
