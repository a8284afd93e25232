#pragma once

#include "basilar/bruce2018.h"
#include "pipeline/fields.h"

namespace basilar {

void population_fields(Bruce2018Population& population, Fields& field);

Bruce2018Fiber fiber_at(const Bruce2018Population& population, int channel, int ear, int fiber);

// The most spikes that one of its fibres can give in so many samples.
std::int64_t max_fiber_spikes(const Bruce2018Population& population, double fs,
                              std::int64_t samples);

}  // namespace basilar
