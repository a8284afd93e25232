#include "cochlea/zilany/bank.h"

#include <algorithm>
#include <bit>

namespace basilar {

ZilanyBank::ZilanyBank(std::span<const ZilanyChannel> channels, double fs)
    : outer_cell_(design_low_pass(600, kControlStages, fs)),
      inner_cell_(design_hair_cell(fs)),
      channels_(std::ssize(channels)),
      lanes_(padded(channels_) / kLanes) {
  for (int first = 0; first < channels_; first += kLanes) {
    ZilanyLanes& lanes = lanes_[first / kLanes];
    int calendar_span = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const ZilanyChannel& channel = channels[std::min(first + lane, channels_ - 1)];
      for (int row = 0; row < kZilanyCoefficients; ++row) {
        lanes.coefficients[row][lane] = channel.coefficients[row];
      }
      lanes.d[lane] = channel.first_d;
      lanes.gain[lane] = channel.first_gain;
      lanes.delay[lane] = channel.delay;
      calendar_span = std::max(calendar_span, channel.calendar_span);
    }
    lanes.calendar = make_ring(calendar_span + 1);
    lanes.delayed = make_ring(std::ranges::max(lanes.delay) + kZilanyTile);
  }
}

void ZilanyBank::process(std::span<ZilanyInput> input, int samples, Block ihc, Block bm) {
  run_({lanes_.data(), channels_, outer_cell_, inner_cell_, input.data(), input.size() == 1,
        samples, time_, ihc, bm});
  time_ += samples;
  for (ZilanyInput& part : input) part.rows[0] = part.rows[samples];
}

LaneRing ZilanyBank::make_ring(std::uint32_t min_rows) {
  const std::uint32_t rows = std::bit_ceil(min_rows);
  return {rings_.emplace_back(rows * kLanes).data(), rows - 1};
}

}  // namespace basilar
