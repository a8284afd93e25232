#include "spikes/envelope/kernel.h"

#include "runtime/simd_math.h"

namespace basilar {
namespace {

constexpr float kMaxFirstFloor = 0.6f, kSubtracted = 0.8f;
constexpr float kFirstSilence = 0.15f, kMinShare = 0.0125f, kShareExponent = -1.f / 3;
constexpr float kAdapted = 0.7f;
constexpr float kMinPower = 1e-30f;  // Pa²

BASILAR_INLINE Vec follow(float* state, Vec input, float step) {
  const Vec next = xsimd::fma(Vec(step), input - load(state), load(state));
  store(state, next);
  return next;
}

// Falls at once, and rises slowly.
BASILAR_INLINE Vec follow_minimum(float* state, Vec input, float step) {
  const Vec next = xsimd::min(input, xsimd::fma(Vec(step), input - load(state), load(state)));
  store(state, next);
  return next;
}

// No branch here depends on the sound, so the processor overlaps one hop's work with the next's.
struct Neurons {
  const EnvelopeJob job;
  EnvelopeState state;
  int ramps = 0;

  // Calls body(its lanes, its index in those, its first channel) for each vector of channels.
  template <class Body>
  BASILAR_INLINE void each_vector(Body body) const {
    for (int lane = 0; lane < job.shape.channels; lane += kWidth) {
      body(job.lanes[lane / kLanes], lane % kLanes, lane);
    }
  }

  BASILAR_INLINE float* next_row(int& row) const {
    float* const envelope = job.envelopes + std::ptrdiff_t{row} * padded(job.shape.channels);
    row = row == job.shape.look_ahead ? 0 : row + 1;
    return envelope;
  }

  BASILAR_INLINE void add_squares(const Block& input, int samples) const {
    in_vector_groups<4>(job.shape.channels, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
      Vec sums[vectors];
      const auto each = [&](auto body) BASILAR_INLINE_LAMBDA {
        unrolled<vectors>([&](auto i) BASILAR_INLINE_LAMBDA { body(sums[i], first + i * kWidth); });
      };
      const auto squares = [&](int lane) BASILAR_INLINE_LAMBDA {
        return job.lanes[lane / kLanes].squares + lane % kLanes;
      };
      each([&](Vec& sum, int lane) BASILAR_INLINE_LAMBDA { sum = load(squares(lane)); });
      for (int n = 0; n < samples; ++n) {
        each([&](Vec& sum, int lane) BASILAR_INLINE_LAMBDA {
          const Vec x = load(input.data + n * input.stride + lane);
          sum += x * x;  // an addition waits half as long for the last as a fused one
        });
      }
      each([&](Vec& sum, int lane) BASILAR_INLINE_LAMBDA { store(squares(lane), sum); });
    });
  }

  BASILAR_INLINE void track() {
    const EnvelopeSteps& steps = job.shape.steps;
    state.short_weight += steps.short_term * (1 - state.short_weight);
    state.long_weight += steps.long_term * (1 - state.long_weight);
    const float unweight = 1 / state.short_weight;
    const bool first_floor = state.tracked++ < job.shape.first_floor;
    float* const envelope = next_row(state.newest);
    Vec long_sum(0.f), rms_sum(0.f);
    each_vector([&](EnvelopeLanes& s, int i, int lane) BASILAR_INLINE_LAMBDA {
      const Vec power = load(s.squares + i) * load(s.emphasis + i);
      store(s.squares + i, Vec(0.f));
      const Vec once = follow(s.smoothed[0] + i, power, steps.smoothed);
      store(envelope + lane, xsimd::sqrt(follow(s.smoothed[1] + i, once, steps.smoothed)));
      long_sum += follow(s.long_term + i, power, steps.long_term);
      const Vec rms = xsimd::sqrt(follow(s.short_term + i, power, steps.short_term) * unweight);
      if (first_floor) return rms_sum += rms, store(s.floor + i, rms);
      const Vec floor = follow_minimum(s.floor + i, rms, steps.floor);
      follow_minimum(s.steady_floor + i, floor * load(s.margin + i), steps.steady_floor);
    });
    state.mean_long_term = xsimd::reduce_add(long_sum) * (1.f / job.shape.channels) + kMinPower;
    if (!first_floor) return;
    const Vec limit(kMaxFirstFloor * xsimd::reduce_add(rms_sum) / job.shape.channels);
    each_vector([&](EnvelopeLanes& s, int i, int) BASILAR_INLINE_LAMBDA {
      store(s.floor + i, xsimd::min(load(s.floor + i), limit));
    });
  }

  BASILAR_INLINE void fire() {
    const float to_share = 1 / state.mean_long_term;
    const Vec gain =
        xsimd::sqrt(Vec((state.long_weight + kFirstSilence) / (1 + kFirstSilence) * to_share));
    const float* const envelope = next_row(state.oldest);
    each_vector([&](EnvelopeLanes& s, int i, int lane) BASILAR_INLINE_LAMBDA {
      const Vec floor =
          xsimd::max(xsimd::max(kSubtracted * load(s.floor + i), load(s.steady_floor + i)),
                     load(s.threshold + i));
      const Vec share = xsimd::fma(load(s.long_term + i), Vec(to_share), Vec(kMinShare));
      const Vec normalized = xsimd::max(load(envelope + lane) - floor, Vec(0.f)) * gain *
                             fast_exp2(kShareExponent * fast_log2(share));
      const Vec adaptation = follow(s.adaptation + i, normalized, job.shape.steps.adaptation);
      const Vec drive = xsimd::fnma(Vec(kAdapted), adaptation, normalized);
      const Vec rise = xsimd::clip(drive * load(s.spikes + i), Vec(0.f), Vec(1.f * job.shape.hop));
      const Vec before = load(s.potential + i), after = before + rise;
      store(s.potential + i, after - xsimd::to_float(xsimd::to_int(after)));
      Ramps& next = job.ramps[ramps];
      store(next.potential, before), store(next.rise, rise);
      next.hop = state.fired, next.first_channel = lane;
      next.firing = static_cast<std::uint32_t>((after >= 1.f).mask());
      ramps += next.firing != 0;
    });
    ++state.fired;
  }
};

}  // namespace

template <>
int run_envelopes<kIsa>(const EnvelopeJob& job) {
  Neurons neurons = {job, *job.state};
  EnvelopeState& state = neurons.state;
  if (job.samples == 0) neurons.fire();
  for (int done = 0; done < job.samples;) {
    const int missing = job.shape.hop - state.summed, left = job.samples - done;
    const int samples = missing < left ? missing : left;
    neurons.add_squares(job.input.from(done), samples);
    done += samples, state.summed += samples;
    if (samples < missing) break;
    state.summed = 0;
    neurons.track();
    if (state.tracked > job.shape.look_ahead) neurons.fire();
  }
  *job.state = state;
  return neurons.ramps;
}

}  // namespace basilar
