// Quantal release and refractoriness, with work only for the samples in which a quantum moves.
//
// Each quantum has a hazard of -ln(1 - chance) in a sample, so a binomial draw is the number of
// exponential waits that end within it. A fibre keeps two such waits: one for the next release, on
// the scale of its channel's summed hazard, and one for the next refill, in samples. A wait has no
// memory, so when the number of quanta that share it changes, what is left of it is only rescaled.
//
// Samples and sums count from the start of a span, on a fixed grid, so that float32 holds them.
#pragma once

#include <cstdint>

#include "pipeline/block.h"
#include "pipeline/trains.h"
#include "runtime/dispatch.h"

namespace basilar::sumner {

inline constexpr int kSpanSamples = 256;
// Stands for a hazard of 0. A wait under it never ends, yet can be rescaled.
inline constexpr float kNoHazard = 0x1p-60f;

template <class Float, class Int>
struct QuantalState {
  Float release_due, refill_due;
  Float cleft_at;       // the sample at which `cleft` holds
  Float recovers_from;  // the first sample after the dead time
  Float pool, cleft;
  Float store;  // what it will hold once the cleft has drained
  Int counter, key;
  Int column;  // of the sums, at their first sample
  Int train;
};

struct alignas(64) QuantalFiber : QuantalState<float, std::int32_t> {};

// Hazards and times are for a sample.
struct QuantalCoefficients {
  float full_pool, replenish, reprocess;
  float cleft_keeps, log2_cleft_keeps;
  float dead, recovery;
};

// For kLanes lanes, sums[n * kLanes + lane] becomes the sum of -ln(1 - chance) from the start of
// the span to sample n. `totals` holds it between blocks.
template <Isa>
void sum_hazards(const Block& chance, int samples, float* totals, float* sums);

// Takes the next event of some fibres, each of which has one before `end`.
struct QuantalRound {
  static constexpr int kCapacity = 128;

  QuantalCoefficients coefficients;
  QuantalFiber* fibers;
  const float* sums;         // from the start of the span
  std::uint32_t span_start;  // its sample
  int first, end;            // the samples in the span that are given

  // Those with a further event stay listed.
  int count;
  int due[kCapacity + kLanes];

  // Results.
  int releases, spikes;
  Firing release[kCapacity], spike[kCapacity];
  int quanta[kCapacity];  // of each release
};

template <Isa>
void run_round(QuantalRound& round);

}  // namespace basilar::sumner
