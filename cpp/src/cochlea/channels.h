// From the parameters that choose a cochlea's channels to its CFs.
#pragma once

#include <vector>

#include "basilar/channels.h"
#include "pipeline/fields.h"

namespace basilar {

inline constexpr int kDefaultChannels = 64;

void channel_fields(Channels& channels, Fields& field);

void check_channels(const Channels& channels, double default_low);

// The given CFs, or those of `grid`.
std::vector<double> choose_cf(const Channels& channels, double default_low, double default_high,
                              double fs,
                              std::vector<double> (*grid)(double, double, int) = erb_space);

}  // namespace basilar
