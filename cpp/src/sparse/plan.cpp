#include "sparse/plan.h"

#include <algorithm>
#include <cmath>

#include "runtime/error.h"
#include "sparse/dictionary/tables.h"
#include "sparse/fields.h"

namespace basilar::lca {
namespace {

constexpr double kShortestCellSeconds = 0.02;
constexpr double kWindowSeconds = 1;
constexpr double kPaperRate = 48000;
constexpr double kPaperStep = 0.01;
constexpr double kSafePartOfBound = 0.9;
constexpr double kSmoothPartOfStableStep = 0.4;
// On single words this matches the paper's 0.003 on clips of unit energy.
constexpr double kPaperThresholdOfLevel = 0.35;

// Nearer to the stable step, neurons that fire together silence each other and flicker.
constexpr double kCalmPartOfStableStep = 0.66;
constexpr double kLargestStep = 0.5;
constexpr int kUsualIterations = 112;
constexpr double kUsualStableStep = 0.036;
constexpr double kUsualStrideSeconds = 10 / kPaperRate;
constexpr int kPursuitIterations = 128;
constexpr float kRefitFavour = 6;
constexpr int kTrimCorrections = 4;
// A steady offset is taken out from this share of the power, or from all the error allowed.
constexpr double kBaselineShare = 0.01;

// How a threshold approaches a goal. The figures were fitted on spoken words and test signals.
struct Pace {
  double start_of_peak;
  double held;         // the last part of the iterations, by which the goal should be reached
  int shortest_stage;  // else a stage takes a tenth of the iterations that are left
  double slope;        // see Steering
  double largest_progress;
  double fastest_first;  // in log threshold over all iterations
  double fastest_last;
  double fastest_rise;  // small, since the spikes of a steady sound would all drop out together
  double lag;           // of the error behind the threshold, in iterations
  double past;          // see Steering
  double settling;      // the last part of the iterations, in which the threshold stands still
};
constexpr Pace kThresholdPace = {0.6, 0.14, 0, 0, 0, 0, 0, 0, 0, 0, 0};
// Neurons that have just fired together overshoot, and must not be caught so at the end.
constexpr Pace kSnrPace = {1, 0.14, 5, 0.8, 1.5, 13, 4.5, 0, 15, 0.03, 0.04};
// The number of spikes follows the threshold at once.
constexpr Pace kRatePace = {1, 0.2, 3, 0.7, 0.8, 14, 6, 1, 0, 0.005, 0.04};
// Pursuit takes no spike back as it iterates, so it comes to its goal from one side.
constexpr Pace kPursuitPace = {1, 0.3, 5, 1.5, 0.6, 128, 128, 128, 0, 0.04, 0};
constexpr Pace kPursuitRatePace = {1, 0.3, 5, 0.9, 0.6, 128, 128, 128, 0, 0.02, 0};

std::vector<Stage> steered_stages(const Pace& pace, int iterations) {
  const int held = static_cast<int>(pace.held * iterations);
  std::vector<Stage> stages;
  const int settling = static_cast<int>(pace.settling * iterations);
  for (int left = iterations - settling; left > 0; left -= stages.back().iterations) {
    const int count = std::min(left, std::max(pace.shortest_stage, left / 10));
    const double progress = std::min(pace.largest_progress, 1.0 * count / std::max(1, left - held));
    const double fastest =
        std::lerp(pace.fastest_last, pace.fastest_first, 1.0 * left / iterations);
    const double coast =
        stages.empty() ? 0 : std::min(pace.lag, 0.3 * left) / stages.back().iterations;
    // At first nothing fires, and the threshold of a pause is free to rise above its noise.
    const double rise = stages.empty() ? fastest : pace.fastest_rise;
    stages.push_back({count, progress, fastest / iterations, rise / iterations, coast});
  }
  if (settling > 0) stages.push_back({settling, 0, 0, 0, 0});
  stages.push_back({0, 0, 0, 0, 0, Trim::guess});
  stages.insert(stages.end(), kTrimCorrections, {0, 0, 0, 0, 0, Trim::correct});
  stages.push_back({0, 0, 0, 0, 0, Trim::settle});
  return stages;
}

std::vector<Stage> geometric_stages(const Pace& pace, int iterations) {
  const int held = static_cast<int>(pace.held * iterations);
  if (held == 0) return {{iterations, 1, 0, 0, 0}};
  return {{iterations - held, 1, 0, 0, 0}, {held, 1, 0, 0, 0}};
}

Grid make_grid(const Dictionary& dictionary, bool pad) {
  const double samples =
      std::max<double>(dictionary.length(), kShortestCellSeconds * dictionary.fs());
  const int tiles = static_cast<int>(std::ceil(samples / dictionary.stride() / kTileFrames));
  return {dictionary.length(), dictionary.stride(), tiles * kTileFrames, pad};
}

// Rounded down to three digits, so that the step in the message is itself accepted.
double for_message(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step)) - 2);
  return (std::ceil(step / unit) - 1) * unit;
}

class Planner {
 public:
  Planner(const Dictionary& dictionary, bool pad, const Execution& execution)
      : dictionary_(dictionary), execution_(execution) {
    plan_.grid = make_grid(dictionary, pad);
    const double cell_seconds = plan_.grid.cell_samples() / dictionary.fs();
    plan_.level_windows = level_windows(plan_.grid.cell_samples(), dictionary.fs());
    plan_.steering.window =
        std::max(1, static_cast<int>(std::lround(kWindowSeconds / cell_seconds)));
  }

  Plan operator()(const PaperLca& solver) {
    // Learning makes a dictionary for every step, so the exact limit is found only if it matters.
    double limit = 2 / dictionary_.tables().eigenvalue_bound(execution_);
    // From half the limit on, neurons overshoot and flicker, which costs up to 10 dB.
    if (solver.step.value_or(2 * kPaperStep) >= kSafePartOfBound * limit) {
      limit = dictionary_.largest_stable_step(execution_);
    }
    const double step = solver.step.value_or(
        2 * kPaperStep <= limit ? kPaperStep : kSmoothPartOfStableStep * limit);
    require(step < limit, "a step of ", step,
            " would diverge with this dictionary; the largest stable step is ", for_message(limit));
    plan_.nonlinearity = solver.nonlinearity;
    plan_.steps.assign(dictionary_.channels(), static_cast<float>(step));
    plan_.stages = {{solver.iterations, 1, 0, 0, 0}};
    plan_.steering.aim = solver.threshold ? Aim::threshold : Aim::level;
    plan_.steering.value = solver.threshold.value_or(kPaperThresholdOfLevel * drive_gain());
    plan_.trace = solver.trace;
    return plan_;
  }

  Plan operator()(const Lca& solver) {
    // The more the atoms overlap, the smaller the steps, and the more of them it takes to settle.
    const double care = care_for_stride();
    const double slowness = std::clamp(
        kUsualStableStep / (care * dictionary_.largest_stable_step(execution_)), 1.0, 8.0);
    const int iterations = solver.iterations.value_or(std::lround(kUsualIterations * slowness));
    const Pace& pace = solver.goal.kind == Goal::Kind::snr_db       ? kSnrPace
                       : solver.goal.kind == Goal::Kind::spike_rate ? kRatePace
                                                                    : kThresholdPace;
    aim_at(solver.goal, pace, iterations);
    const std::vector<float> balanced = dictionary_.tables().balanced_steps(execution_);
    for (float step : std::span(balanced).first(dictionary_.channels())) {
      plan_.steps.push_back(
          static_cast<float>(std::min(care * kCalmPartOfStableStep * step, kLargestStep)));
    }
    plan_.trace = solver.trace;
    return plan_;
  }

  Plan operator()(const MatchingPursuit& solver) {
    const bool rate = solver.goal.kind == Goal::Kind::spike_rate;
    aim_at(solver.goal, rate ? kPursuitRatePace : kPursuitPace, kPursuitIterations);
    plan_.method = Method::pursuit;
    plan_.favour = solver.refit ? kRefitFavour : 1;
    return plan_;
  }

 private:
  // A short stride has longer runs of neurons that cross the threshold together. Their overshoot
  // can cost 10 dB late in the iterations, unless smaller steps let them cross a few at a time.
  double care_for_stride() const {
    const double of_usual = dictionary_.stride() / dictionary_.fs() / kUsualStrideSeconds;
    return of_usual > 0.75 ? 1 : std::sqrt(std::max(of_usual, 0.15));
  }

  // Inner products with atoms of unit energy grow as the root of the sample rate.
  double drive_gain() const { return std::sqrt(dictionary_.fs() / kPaperRate); }

  void aim_at(const Goal& goal, const Pace& pace, int iterations) {
    Steering& steering = plan_.steering;
    steering.start_of_peak = pace.start_of_peak;
    steering.slope = pace.slope;
    steering.past = pace.past;
    switch (goal.kind) {
      case Goal::Kind::threshold:
        steering.aim = Aim::threshold;
        steering.value = goal.value;
        break;
      case Goal::Kind::snr_db:
        steering.aim = Aim::error_fraction;
        // Windows that centre on a lone word weigh its loud middle most, and so flatter it.
        steering.value = 0.98 * std::pow(10, -goal.value / 10);
        // Well under what white noise needs; what is left then lies outside the atoms' bands.
        steering.lowest_of_level = 0.25 * std::sqrt(steering.value);
        steering.min_samples = 0.1 * dictionary_.fs();
        steering.drop_of_slack = 0.3;
        steering.drop_reach = 200;
        break;
      case Goal::Kind::spike_rate:
        steering.aim = Aim::spike_density;
        steering.value = std::min<double>(goal.value / dictionary_.fs(), dictionary_.channels());
        steering.lowest_of_level = 0.01;
        steering.drop_of_slack = 1;
        steering.drop_reach = 25;
        break;
    }
    if (needs_tallies(steering)) {
      const double allowed = steering.aim == Aim::error_fraction ? steering.value : 1;
      plan_.baseline = baseline_rule(plan_.grid.cell_samples(), dictionary_.fs(),
                                     std::min(kBaselineShare, allowed));
    }
    plan_.stages = needs_tallies(steering) ? steered_stages(pace, iterations)
                                           : geometric_stages(pace, iterations);
  }

  const Dictionary& dictionary_;
  const Execution& execution_;
  Plan plan_ = {};
};

}  // namespace

Plan make_plan(const Dictionary& dictionary, const EncodeOptions& options,
               const Execution& execution) {
  std::visit([](auto solver) { apply_settings(solver); }, options.solver);
  return std::visit(Planner(dictionary, options.pad, execution), options.solver);
}

}  // namespace basilar::lca
