// Each sample is only squared and summed. All else happens once in a hop of about 2.5 ms.
// Equations and symbols: docs/equations/envelope_spikes.md.
#pragma once

#include <cstdint>

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar {

struct EnvelopeLanes {
  float emphasis[kLanes];   // of the power, over the samples in a hop; 0 in the padding
  float threshold[kLanes];  // with that emphasis
  float margin[kLanes];     // of a steady noise's peaks over its minima
  float spikes[kLanes];     // in a hop, for a drive of 1

  float squares[kLanes];
  float smoothed[2][kLanes], short_term[kLanes], long_term[kLanes];  // powers
  float floor[kLanes], steady_floor[kLanes];
  float adaptation[kLanes], potential[kLanes];
};

// The fraction of the way that each running value moves in a hop.
struct EnvelopeSteps {
  float smoothed, short_term, long_term, floor, steady_floor, adaptation;
};

struct EnvelopeShape {
  int channels;
  int hop;                      // samples
  int look_ahead, first_floor;  // hops
  EnvelopeSteps steps;
};

struct EnvelopeState {
  int summed = 0;                       // samples of the hop that is open
  std::int64_t tracked = 0, fired = 0;  // hops
  int newest = 0, oldest = 0;           // rows of the envelopes
  // What the running powers would be, had the power been 1 since the start.
  float short_weight = 0, long_weight = 0;
  float mean_long_term = 0;  // over the channels
};

// In one hop, each potential of a vector of channels goes from `potential` up by `rise`.
struct alignas(64) Ramps {
  float potential[kLanes], rise[kLanes];
  std::int64_t hop;
  int first_channel;
  std::uint32_t firing;  // a bit for each channel whose potential passes 1
};

struct EnvelopeJob {
  EnvelopeShape shape;
  EnvelopeState* state;
  EnvelopeLanes* lanes;
  float* envelopes;  // a ring of look_ahead + 1 rows
  Block input;
  int samples;   // 0 fires one of the hops that were held back
  Ramps* ramps;  // room for every vector of every hop
};

// Returns how many ramps it wrote, which are those with a spike.
template <Isa>
int run_envelopes(const EnvelopeJob& job);

}  // namespace basilar
