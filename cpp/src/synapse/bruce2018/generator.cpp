// The release sites alone, behind a rate that is given at every sample.
#include <cstring>

#include "pipeline/model.h"
#include "synapse/bruce2018/population.h"
#include "synapse/bruce2018/site_bank.h"
#include "synapse/fiber_choice.h"

namespace basilar {
namespace {

constexpr double kMinRate = 1000;  // Hz
// A docked site then releases at once, and the running sums keep their precision.
constexpr float kMaxReleaseRate = 1e9;

class SitesDesign final : public Design {
 public:
  SitesDesign(const Bruce2018Population& given, const Upstream& upstream)
      : population(given), relaxation(upstream.fs), fibers_in_class(count_fibers(given.choice)) {
    info_ = upstream.continued;
    rate_trials = upstream.source().trials;
    classes = upstream.source().planes() / info_.ears / rate_trials;
    const double trains =
        declare_random_trains(info_, 1.0 * classes * fibers_in_class, upstream.trials);
    planes = {info_.ears, upstream.trials, classes * fibers_in_class};
    planes.shape(info_.ports);
    multiply_fiber_runs(info_, fibers_in_class);
    info_.block = 512;
    constexpr double kNanosecondsForFiberSecond = 10000;
    info_.cost = 0.3 * classes * info_.ears + trains * kNanosecondsForFiberSecond / info_.fs;
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override;

  std::int64_t most_spikes(int, std::int64_t samples) const override {
    return max_fiber_spikes(population, info_.fs, samples);
  }

  const Bruce2018Population& population;
  const Relaxation relaxation;
  const int fibers_in_class;
  int classes, rate_trials;  // the planes of the rate in each ear
  FiberPlanes planes;
};

class SitesStage final : public Stage {
 public:
  SitesStage(const SitesDesign& design, const StageSetup& setup)
      : sites_(design.relaxation, setup, 1, setup.max_samples, setup.max_samples),
        tile_((setup.max_samples + 1) * kLanes) {
    design.planes.check_room(setup, setup.max_samples);
    const int channels = static_cast<int>(setup.channels.size());
    const Trains trains = design.planes.trains(setup);
    const FiberPlanes input = {design.planes.ears, design.rate_trials, design.classes};
    for (int channel = 0; channel < channels; ++channel) {
      for (int fiber = 0; fiber < design.planes.fibers; ++fiber) {
        for (int ear = 0; ear < input.ears; ++ear) {
          const Bruce2018Fiber properties = fiber_at(design.population, setup.channels[channel],
                                                     ear, fiber % design.fibers_in_class);
          const auto [first, end] = trains.trials_of(channel, fiber, ear);
          for (int trial = first; trial < end; ++trial) {
            const TrainLabel label = {channel, fiber, ear, trial};
            const int source = input.column(
                {channel, fiber / design.fibers_in_class, ear, trial % input.trials}, channels);
            if (wants_signals(setup.wanted)) {
              add_lane(label, source, design.planes.column(label, channels));
            } else if (sources_.empty() || sources_.back() != source) {
              add_lane(label, source, 0);
            }
            sites_.add(std::ssize(groups_) - 1, groups_.back().count - 1, label,
                       trains.number(label), properties, setup);
          }
        }
      }
    }
  }

  int process(const Block& rate, int samples, const StageOutputs& outputs) override {
    constexpr int kNoLead[kLanes] = {};
    for (int group = 0; group < std::ssize(groups_); ++group) {
      gather(rate, samples, &sources_[group * kLanes], groups_[group].count);
      sites_.run(group, groups_[group],
                 {tile_.data(), samples, 1, kNoLead, position_, samples, tile_.data()}, outputs);
    }
    position_ += samples;
    return samples;
  }

 private:
  void add_lane(TrainLabel label, int source, int column) {
    if (sources_.size() % kLanes == 0) groups_.emplace_back();
    groups_.back().add(label, column);
    sources_.push_back(source);
  }

  void gather(const Block& rate, int samples, const int* sources, int count) {
    const auto apart = [](int source, int next) { return next != source + 1; };
    const bool together =
        count == kLanes && std::adjacent_find(sources, sources + count, apart) == sources + count;
    for (int n = 0; n < samples; ++n) {
      const float* row = rate.data + n * rate.stride;
      float* lanes = &tile_[n * kLanes];
      if (together) {
        std::memcpy(lanes, row + sources[0], kLanes * sizeof(float));
      } else {
        for (int lane = 0; lane < count; ++lane) lanes[lane] = row[sources[lane]];
      }
    }
    for (float& value : std::span(tile_).first(samples * kLanes)) {
      value = std::min(std::max(value, 0.f), kMaxReleaseRate);
    }
  }

  SiteBank sites_;
  std::vector<FiberGroup> groups_;
  std::vector<int> sources_;  // each lane's column of the rate
  AlignedVector<float> tile_;
  std::int64_t position_ = 0;
};

std::unique_ptr<Stage> SitesDesign::open(const StageSetup& setup) const {
  return std::make_unique<SitesStage>(*this, setup);
}

class SitesModel final : public ModelWith<SitesModel, Bruce2018Generator> {
 public:
  static constexpr std::string_view kName = "bruce2018_generator";
  static constexpr Kind kTakes[] = {Kind::rate};

  std::vector<Port> ports() const override {
    return {{"spikes", "", Kind::spikes},
            {"mean_rate", "spikes/s", Kind::rate},
            {"var_rate", "spikes/s"},
            {"redock", "s"}};
  }
  bool binaural() const override { return true; }

  static void declare(Parameters& p, Fields& field) { population_fields(p.population, field); }

  std::unique_ptr<Design> design(const Upstream& upstream) const override {
    require(upstream.fs >= kMinRate, "the sample rate must be at least ", kMinRate, " Hz, not ",
            upstream.fs);
    return std::make_unique<SitesDesign>(parameters_.population, upstream);
  }
};

}  // namespace

BASILAR_MODEL(bruce2018_generator, SitesModel)

}  // namespace basilar
