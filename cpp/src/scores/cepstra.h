// How alike two sounds' short-time spectra move.
#pragma once

#include <string_view>
#include <vector>

#include "scores/frames.h"

namespace basilar::kates {

// The frames in which the reference, or the tiles' level, is audible. Refuses fewer than two.
std::vector<int> audible_frames(const Frames& frames, std::string_view index);

// Each filter is symmetric, and given from its middle tap on. There are at most kLanes.
using ModulationFilters = std::vector<std::vector<float>>;

// For each filter, the mean over the cepstra of the magnitude of their correlation in time.
std::vector<double> cepstral_correlations(const Frames& envelopes, const ModulationFilters& filters,
                                          std::optional<std::uint64_t> dither_key,
                                          std::string_view index, Worker& worker);

}  // namespace basilar::kates
