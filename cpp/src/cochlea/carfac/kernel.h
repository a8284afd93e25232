// CARFAC with one sound's channels in the vector lanes.
//
// With V vectors, channel c (ascending) lies in lane c / V of vector c % V. Each lane so holds a
// run of neighbours: sound passes along a run, and the gain control smooths along it, with no
// shuffle. Places above the top channel pass the sound on unchanged.
//
// The structs of `X` hold one channel for the design (X = double), or one vector for the kernel.
// With a sound in each lane, a vector is one channel, and its coefficients `K` are scalars.
// Equations and symbols: docs/equations/carfac.md.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar::carfac {

inline constexpr int kFiberClasses = 3;
inline constexpr int kMaxAgcStages = 8;
inline constexpr int kMaxTaps = 5;
// The most samples between two visits to the gain control and the outputs.
inline constexpr int kSegment = 8;
// Vectors of working space: kScratchRows * V + kMaxTaps.
inline constexpr int kScratchRows = (3 + kFiberClasses) * kSegment + 3;

enum Output { kIhc, kBm, kOhc, kAgc, kUndamping, kReceptor, kRate, kOutputs };
enum class Style { hwr, one_cap, two_cap, synapse };

// Lyon's (2017) resonator, with a = cos(theta) taken out of the rotation and put into the radius,
// and with h put into the second state variable. That saves three multiplications.
template <class X>
struct Motion {
  X p, q;  // P and h Q
};

template <class X>
struct Control {
  X compression;  // 1 + (scaled velocity)^2
  X gain;         // g
};

template <class X>
struct Cell {
  X depletion;  // 1 - V1
  X second;     // the second capacitor; one_cap's first smoother; the synapse's exponential
  X nap;
};

template <class X, class K = X>
struct Channel {
  static constexpr int kStates = 11;

  Motion<X> motion;
  Control<X> control;
  X undamping;  // a b
  X gain_step, undamping_step;
  X offset;  // what the high-pass takes away
  Cell<X> cell;

  K min_radius;  // a r0
  K p_to_q, q_to_p;
  K velocity_scale;
  // Targets, as functions of the gain control's 1 - m.
  K undamping_range;
  K gain_curve[3];  // a parabola, from the constant term up
};

template <class X>
struct Fibers {
  X rate[kFiberClasses], spent[kFiberClasses];
};

// What the default model never touches, kept out of its way in the cache.
template <class X>
struct Extras {
  Fibers<X> fibers;
  X delayed, takes_sound;  // for stage_delay: the last output, and 1 in the top channel
  X exact_gain[4];         // for legacy_cpp: 1 - r0, the range of r, 2 - 2 a, h c
  X q_to_ohc, undamping_to_b;
};

template <class X, class K = X>
struct AgcChannel {
  static constexpr int kStates = 2;

  X level, sum;
  K taps[kMaxTaps];  // from two channels below to two above
};

struct AgcStage {
  int decimation;
  int reach, passes;  // of the smoother
  // Its new level before smoothing, as weights of its own, its input's sum and the next stage's.
  double keep, of_sum, of_slower;
  double mix;
};

// The second capacitor and the smoothers hold their distance from rest, which keeps the digits of a
// faint response.
struct HairCell {
  Style style;
  double alpha;  // of the first capacitor
  double keep1, keep2, keep_smooth;
  double resting_depletion;
  double flow_scale, resting_flow, flow_drain;  // the flow is in units of what it adds to the NAP
  // The synapse.
  double per_width, refill, release_to_rate, release_to_reservoir, resting_nap;
  double odds[kFiberClasses], weight[kFiberClasses];
};

struct Constants {
  int channels, ears;
  double input_scale, velocity_offset, highpass;
  bool stage_delay, legacy, agc_at_once;
  HairCell cell;
  int agc_stages;
  AgcStage agc[kMaxAgcStages];
};

// What the backward pass needs of each sample. The states are those before it.
template <class X>
struct Step {
  Motion<X> motion;
  X compression;
  X driven;  // u + h Q, which the gain turns into the stage's output
  X bm;
  X depletion;
  X second;  // the synapse's exponential is the new one
};

template <class X>
struct Reservoirs {
  X spent[kFiberClasses];
};

// What it needs of each segment, at its end.
template <class X>
struct Ramps {
  X undamping, undamping_step, gain, gain_step;
  X level;  // of the gain control, from which the next ramps were set
};

struct Segment {
  int samples;
  int due;  // stages of the gain control
  bool open_loop;
};

// A stack, which a forward pass fills and the backward pass empties.
struct Tape {
  void* steps;       // for each segment, Step[ears][samples][vectors]
  void* reservoirs;  // the same of Reservoirs, for the synapse
  void* ramps;       // Ramps[segments][ears][vectors]
  Segment* segments;
  int samples = 0, segment_count = 0;
};

struct Job {
  const Constants* constants;
  int vectors;
  bool far_scan;  // whether a run hears those that are over half of the lanes above it
  bool open_loop;
  Block sound;
  int samples;
  Block outputs[kOutputs] = {};
  bool in_order = true;  // of the channels; otherwise the outputs are laid out as the vectors are

  void* channels = nullptr;  // Channel[ears][vectors]
  void* extras = nullptr;    // Extras[ears][vectors]
  void* agc = nullptr;       // AgcChannel[ears][agc_stages][vectors]
  void* scratch = nullptr;
  int* received = nullptr;  // by each stage of the gain control since its last update
  Tape* tape = nullptr;     // to record on
};

struct Kernel {
  int width, vectors;
  bool (*run)(const Job&);  // false if the cascade has blown up
  // The same for kLanes sounds, one in each lane: see clips.simd.h. Null if that would gain
  // nothing.
  bool (*run_clips)(const Job&);
};

template <Isa>
Kernel choose_kernel(int channels, bool in_double);

}  // namespace basilar::carfac
