#include "runtime/simd.h"
#include "sparse/kernels.h"

namespace basilar::sparse {
namespace {

constexpr int kGroupVectors = kLanes / kWidth;

// The neurons of a segment as runs of kRunFrames frames of one group, each with a vector whose
// largest element is its best score.
class Scores {
 public:
  BASILAR_INLINE Scores(const Pursuit& pursuit, int lanes)
      : correlation_(pursuit.correlation),
        weight_(pursuit.weight),
        peaks_(pursuit.peaks),
        frames_(pursuit.frames),
        groups_(lanes / kLanes),
        count_(pursuit.frames / kRunFrames * groups_) {}

  BASILAR_INLINE std::int64_t neuron(int frame, unsigned channel) const {
    return (channel / kLanes * frames_ + frame) * kLanes + channel % kLanes;
  }

  // Replaces each vector of a run's correlations by change(vector, frame, lane within the group).
  template <class Change>
  BASILAR_INLINE void update(int run, int group, Change change) const {
    const std::int64_t first = neuron(run * kRunFrames, group * kLanes);
    Vec peaks[2] = {Vec(0.f), Vec(0.f)};
    unrolled<kRunFrames * kGroupVectors>([&](auto i) BASILAR_INLINE_LAMBDA {
      constexpr int kFrame = i / kGroupVectors, kLane = i % kGroupVectors * kWidth;
      const std::int64_t at = first + i * kWidth;
      const Vec value = change(load(correlation_ + at), run * kRunFrames + kFrame, kLane);
      store(correlation_ + at, value);
      peaks[i % 2] = xsimd::max(peaks[i % 2], xsimd::abs(value) * load(weight_ + at));
    });
    store(peaks_ + (run * groups_ + group) * kWidth, xsimd::max(peaks[0], peaks[1]));
  }

  BASILAR_INLINE float best() const {
    constexpr int kRuns = kTileFrames / kRunFrames;
    Vec peaks[kRuns];
    unrolled<kRuns>([&](auto i) BASILAR_INLINE_LAMBDA { peaks[i] = Vec(0.f); });
    for (int first = 0; first < count_; first += kRuns) {
      unrolled<kRuns>([&](auto i) BASILAR_INLINE_LAMBDA {
        peaks[i] = xsimd::max(peaks[i], load(peaks_ + (first + i) * kWidth));
      });
    }
    for (int i = 1; i < kRuns; ++i) peaks[0] = xsimd::max(peaks[0], peaks[i]);
    return xsimd::reduce_max(peaks[0]);
  }

  // A neuron that has the best score, with its correlation.
  BASILAR_INLINE Spike find(float best) const {
    int place = 0;
    std::uint64_t found;
    while (!(found = (load(peaks_ + place * kWidth) == Vec(best)).mask())) ++place;
    const int first_frame = place / groups_ * kRunFrames;
    const int first_channel = place % groups_ * kLanes + __builtin_ctzll(found);
    const auto at = [&](int i) BASILAR_INLINE_LAMBDA {
      return neuron(first_frame, first_channel) + i * kWidth;
    };
    std::uint32_t matches = 0;
    unrolled<kRunFrames * kGroupVectors>([&](auto i) BASILAR_INLINE_LAMBDA {
      matches |= std::uint32_t{__builtin_fabsf(correlation_[at(i)]) * weight_[at(i)] >= best} << i;
    });
    const int i = __builtin_ctz(matches);
    return {first_frame + i / kGroupVectors, first_channel + i % kGroupVectors * kWidth,
            correlation_[at(i)]};
  }

 private:
  float* const correlation_;
  const float* const weight_;
  float* const peaks_;
  const std::int64_t frames_;
  const int groups_, count_;
};

// Leaves zeros behind.
int list_taken(float* taken, int frames, int lanes, Spike* spikes) {
  Spike* next = spikes;
  for (int frame = 0; frame < frames; ++frame, taken += lanes) {
    for (int first = 0; first < lanes; first += kWidth) {
      for (auto some = (load(taken + first) != Vec(0.f)).mask(); some; some &= some - 1) {
        const int channel = first + __builtin_ctzll(some);
        *next++ = {frame, channel, taken[channel]};
        taken[channel] = 0;
      }
    }
  }
  return static_cast<int>(next - spikes);
}

}  // namespace

template <>
PursuitResult pursue<kIsa>(const InhibitionView& table, const Pursuit& pursuit, Spike* spikes) {
  const int lanes = table.lanes, groups = lanes / kLanes, frames = pursuit.frames;
  const Scores scores(pursuit, lanes);
  const float* inhibition = pursuit.inhibition;
  for (int run = 0; run < frames / kRunFrames; ++run) {
    for (int group = 0; group < groups; ++group) {
      scores.update(run, group, [&](Vec value, int frame, int lane) BASILAR_INLINE_LAMBDA {
        return inhibition ? value - load(inhibition + frame * lanes + group * kLanes + lane)
                          : value;
      });
    }
  }
  for (int picks = 0;; ++picks) {
    const float best = scores.best();
    if (!(best > pursuit.threshold) || picks == pursuit.max_picks) {
      return {picks ? list_taken(pursuit.taken, frames, lanes, spikes) : 0, best};
    }
    const Spike pick = scores.find(best);
    const std::int64_t neuron = scores.neuron(pick.frame, pick.channel);
    pursuit.taken[pick.frame * lanes + pick.channel] += pick.amplitude;
    pursuit.correlation[neuron] = 0;
    pursuit.weight[neuron] = pursuit.refit_gain;

    const Vec amplitude(pick.amplitude);
    for (int group = 0; group < groups; ++group) {
      const int row = group * table.channels + pick.channel;
      int from = pick.frame + table.lags[row].begin, to = pick.frame + table.lags[row].end;
      if (group == pick.channel / kLanes) {  // its own score has changed, whatever the weights
        if (from > pick.frame) from = pick.frame;
        if (to <= pick.frame) to = pick.frame + 1;
      }
      if (to > frames) to = frames;
      const float* weights = table.weights + row * table.pitch;
      for (int run = from > 0 ? from / kRunFrames : 0; run * kRunFrames < to; ++run) {
        scores.update(run, group, [&](Vec value, int frame, int lane) BASILAR_INLINE_LAMBDA {
          return xsimd::fnma(
              amplitude, load(weights + std::int64_t{frame - pick.frame} * kLanes + lane), value);
        });
      }
    }
  }
}

}  // namespace basilar::sparse
