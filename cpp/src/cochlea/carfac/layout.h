// Turns the design's structs, one a channel, into the kernels' structs, one a vector.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "cochlea/carfac/kernel.h"
#include "runtime/aligned.h"

namespace basilar::carfac {

// Above the top channel: a stage of gain 1 with no resonance, whatever the gain control does.
inline constexpr Channel<double> kPassThrough = [] {
  Channel<double> channel = {};
  channel.control.compression = channel.control.gain = channel.gain_curve[0] = 1;
  return channel;
}();
inline constexpr Extras<double> kPassThroughExtras = {{}, 0, 0, {1}, 0, 0};

template <class Fields>
auto values_of(const Fields& fields) {
  return std::bit_cast<std::array<double, sizeof(Fields) / sizeof(double)>>(fields);
}

// Appends each row of `channels` structs, with a run of channels in each lane.
template <class Fields, class Real>
void lay_out_runs(const std::vector<Fields>& rows, const Fields& padding, int channels,
                  const Kernel& kernel, AlignedVector<Real>& out) {
  constexpr std::size_t kCount = sizeof(Fields) / sizeof(double);
  std::size_t first = out.size();
  out.resize(first + rows.size() / channels * kernel.vectors * kCount * kernel.width);
  for (std::size_t row = 0; row < rows.size(); row += channels) {
    for (int j = 0; j < kernel.vectors; ++j, first += kCount * kernel.width) {
      for (int lane = 0, channel = j; lane < kernel.width; ++lane, channel += kernel.vectors) {
        const auto values = values_of(channel < channels ? rows[row + channel] : padding);
        for (std::size_t i = 0; i < kCount; ++i) {
          out[first + i * kernel.width + lane] = static_cast<Real>(values[i]);
        }
      }
    }
  }
}

// Each row of `channels` structs padded to `places`, with the state in every lane and the
// coefficients once.
template <class Fields>
AlignedVector<float> lay_out_clips(const std::vector<Fields>& rows, const Fields& padding,
                                   int channels, int places) {
  AlignedVector<float> out;
  for (std::size_t row = 0; row < rows.size(); row += channels) {
    for (int channel = 0; channel < places; ++channel) {
      const auto values = values_of(channel < channels ? rows[row + channel] : padding);
      for (int i = 0; i < std::ssize(values); ++i) {
        out.insert(out.end(), i < Fields::kStates ? kLanes : 1, static_cast<float>(values[i]));
      }
      out.resize(padded(static_cast<int>(out.size())));
    }
  }
  return out;
}

}  // namespace basilar::carfac
