// The fibres of a generator. See kernel.h for the method.
#pragma once

#include <algorithm>

#include "runtime/random.h"
#include "spikes/design.h"
#include "spikes/jackson_start.h"

namespace basilar {

// A `Rate` is a block of lanes, whose hazards are summed from the start in a unit of its own:
//
//   first, samples          of the block
//   unit                    a hazard of 1
//   at(lane, n)             the rate at sample n of the block
//   sum_before(lane, n)     for n from 1 to `samples`, and for sample 0 of the stream
//   total(lane)             no threshold above this is passed in the block
//   locate(due, count, lanes, thresholds, samples)
//                           finds where each due fibre's threshold is passed, drops those for which
//                           that is after the block, and returns how many are left
class GeneratorFibers {
 public:
  GeneratorFibers(const GeneratorDesign& design, const StageSetup& setup);

  const Trains& trains() const { return trains_; }
  int size() const { return static_cast<int>(fibers_.size()); }

  // For each of the trains, in any order.
  void add(int lane, TrainLabel label, const StageSetup& setup);

  // In each block, for runs of the fibres that cover them all in order.
  template <class Rate>
  void run(int first, int end, const Rate& rate, std::vector<Firing>& spikes) {
    for (int fiber = first; rate.first == 0 && fiber < end; ++fiber) {
      thresholds_[fiber] = rate.sum_before(lanes_[fiber], 0) + rate.unit * thresholds_[fiber];
      start(fiber, rate.at(lanes_[fiber], 0));
    }
    if (!starting_.empty()) find_first_spikes(first, end, rate, spikes);
    for (int fiber = first; fiber < end;) {
      int due = 0;
      // Whole runs, so that the inner loop has one exit to predict.
      constexpr int kRun = 64;
      while (fiber < end && due + kRun <= Candidates::kCapacity) {
        for (const int last = std::min(end, fiber + kRun); fiber < last; ++fiber) {
          due_[due] = fiber;
          due += thresholds_[fiber] <= rate.total(lanes_[fiber]);
        }
      }
      while (due > 0) due = try_candidates(due, rate, spikes);
    }
  }

 private:
  struct Fiber {
    Random random;
    double recovers_from;  // the sample at which its dead time ends
    std::uint32_t train;
  };
  struct Starting {
    int fiber;
    std::optional<JacksonStart> start;  // until it has fired
  };

  static double just_above(double sum) { return sum * (1 + 0x1p-52); }

  void start(int fiber, double rate);

  Firing fire(int fiber, std::int64_t sample) {
    fibers_[fiber].recovers_from = static_cast<double>(sample) + design_.dead_samples;
    return {static_cast<std::uint32_t>(sample), fibers_[fiber].train};
  }

  template <class Rate>
  void find_first_spikes(int first, int end, const Rate& rate, std::vector<Firing>& spikes) {
    auto each = std::ranges::lower_bound(starting_, first, {}, &Starting::fiber);
    for (; each != starting_.end() && each->fiber < end; ++each) {
      const int lane = lanes_[each->fiber];
      const int n = each->start->advance(design_.refractoriness, design_.info().fs, rate.samples,
                                         [&](int sample) { return rate.at(lane, sample); });
      if (n == rate.samples) continue;
      spikes.push_back(fire(each->fiber, rate.first + n));
      each->start.reset();
    }
    if (end == size()) std::erase_if(starting_, [](const Starting& fiber) { return !fiber.start; });
  }

  // Tries the next candidate of each due fibre, and returns how many may have another in this
  // block. The work is in short loops without branches, so that many fibres are under way at once.
  template <class Rate>
  int try_candidates(int due, const Rate rate, std::vector<Firing>& spikes) {
    due = rate.locate(due_.data(), due, lanes_.data(), thresholds_.data(), sample_.data());
    for (int i = 0; i < due; ++i) {
      Fiber& fiber = fibers_[due_[i]];
      const int lane = lanes_[due_[i]], n = sample_[i];
      const std::uint64_t bits = fiber.random.bits();
      candidates_.toss[i] = static_cast<std::int32_t>(bits >> 33);
      candidates_.draw[i] = static_cast<std::int32_t>(bits & 0x7FFFFFFF);
      candidates_.rate[i] = static_cast<float>(rate.at(lane, n));
      candidates_.age[i] =
          static_cast<float>(static_cast<double>(rate.first + n) - fiber.recovers_from);
    }
    judge_(design_.coefficients, candidates_, due);

    int fired = 0, still_due = 0;
    for (int i = 0; i < due; ++i) {
      const int fiber = due_[i], lane = lanes_[fiber];
      fired_[fired] = {fiber, sample_[i]};
      fired += candidates_.margin[i] > 0;
      const double passed = rate.sum_before(lane, sample_[i] + 1);
      thresholds_[fiber] = std::max(passed + rate.unit * candidates_.wait[i], just_above(passed));
      due_[still_due] = fiber;
      still_due += thresholds_[fiber] <= rate.total(lane);
    }
    spikes.resize(spikes.size() + fired);
    std::ranges::transform(std::span(fired_).first(fired), spikes.end() - fired,
                           [&](auto each) { return fire(each[0], rate.first + each[1]); });
    return still_due;
  }

  const GeneratorDesign& design_;
  const Trains trains_;

  // For each fibre. Its next candidate is where the sum in its lane passes its threshold.
  std::vector<Fiber> fibers_;
  std::vector<int> lanes_;
  std::vector<double> thresholds_;
  std::vector<Starting> starting_;

  template <class T>
  using ForCandidates = std::array<T, Candidates::kCapacity>;
  Candidates candidates_ = {};
  ForCandidates<int> due_, sample_;
  ForCandidates<std::array<int, 2>> fired_;

  decltype(&judge_candidates<Isa::sse2>) judge_ = BASILAR_SELECT(judge_candidates);
};

}  // namespace basilar
