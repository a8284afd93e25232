// One sample of CARFAC's resonators, for the run of channels in each lane.
#pragma once

#include "cochlea/carfac/kernel.h"
#include "cochlea/carfac/lanes.simd.h"

namespace basilar::carfac {
namespace {

// A sample has two steps. Each resonator turns, which settles how the run will answer its input.
// Then that input passes down the run, and leaves the stages' outputs in `y`.
template <class V, class K, class Count, class Steps = std::nullptr_t>
class Resonators {
 public:
  BASILAR_INLINE Resonators(const Constants& constants, Channel<V, K>* channels, Count count,
                            Steps steps = nullptr)
      : channels_(channels),
        count_(count),
        velocity_offset_(splat<V>(constants.velocity_offset)),
        turned_(steps),
        driven_(steps) {
    downward(count, [&](int j) BASILAR_INLINE_LAMBDA {
      if (kIsFixed<Count>) motions_[j] = channels_[j].motion;
    });
  }

  BASILAR_INLINE ~Resonators() {
    downward(count_, [&](int j) BASILAR_INLINE_LAMBDA {
      if (kIsFixed<Count>) channels_[j].motion = motions_[j];
    });
  }

  BASILAR_INLINE Run<V> turn() {
    visit([&](Stage& stage) BASILAR_INLINE_LAMBDA { turn(stage); });
    return run();
  }

  BASILAR_INLINE void pass(V input, V* y) {
    V passed = input;
    visit([&](Stage& stage)
              BASILAR_INLINE_LAMBDA { y[stage.j] = passed = drive(stage, passed, input); });
  }

  // pass() and the next sample's turn(), in one visit to each stage.
  BASILAR_INLINE Run<V> pass_and_turn(V input, V* y) {
    V passed = input;
    visit([&](Stage& stage) BASILAR_INLINE_LAMBDA {
      passed = drive(stage, passed, input);
      turn(stage);
      y[stage.j] = passed;
    });
    return run();
  }

  // A whole sample, whose input is known beforehand.
  BASILAR_INLINE Run<V> turn_and_pass(V input, V* y) {
    V passed = input;
    visit([&](Stage& stage) BASILAR_INLINE_LAMBDA {
      turn(stage);
      y[stage.j] = passed = drive(stage, passed, input);
    });
    return run();
  }

  // A whole sample, in which each stage gets what the one above it gave a sample ago.
  BASILAR_INLINE void turn_and_pass_delayed(V sound, Extras<V>* extras, V* y) {
    V above = from_above<1>(extras[0].delayed);
    visit([&](Stage& stage) BASILAR_INLINE_LAMBDA {
      Extras<V>& own = extras[stage.j];
      const V input = xsimd::fma(own.takes_sound, sound, above);
      turn(stage);
      above = own.delayed;
      y[stage.j] = own.delayed = drive(stage, input);
    });
  }

 private:
  static constexpr int kHeld = kIsFixed<Count> ? Count{} : 1;

  struct Stage {
    int j;
    bool top;
    Motion<V> motion;
    Control<V> control;
  };

  template <class Body>
  BASILAR_INLINE void visit(Body body) {
    const auto visit_one = [&](int j, bool top) BASILAR_INLINE_LAMBDA {
      Motion<V>& motion = kIsFixed<Count> ? motions_[j] : channels_[j].motion;
      Control<V>& control = channels_[j].control;
      Stage stage = {j, top, {motion.p, motion.q}, {control.compression, control.gain}};
      body(stage);
      motion.p = stage.motion.p, motion.q = stage.motion.q;
      control.compression = stage.control.compression, control.gain = stage.control.gain;
    };
    forget_memory();
    visit_one(count_ - 1, true);
    downward(all_but_one(count_), [&](int j) BASILAR_INLINE_LAMBDA { visit_one(j, false); });
  }

  BASILAR_INLINE void turn(Stage& stage) {
    Channel<V, K>& c = channels_[stage.j];
    auto& [p, q] = stage.motion;
    auto& [compression, gain] = stage.control;
    if constexpr (kRecords<Steps>) {
      Step<V>& step = next_step(turned_, stage.j);
      step.motion.p = p, step.motion.q = q, step.compression = compression;
    }
    const V radius = V(c.min_radius) + (c.undamping += c.undamping_step) / compression;
    const V before = q;
    q = radius * xsimd::fma(V(c.p_to_q), p, before);
    p = computed_here(radius * xsimd::fnma(V(c.q_to_p), before, p));
    const V velocity = xsimd::fma(V(c.velocity_scale), q - before, velocity_offset_);
    compression = xsimd::fma(velocity, velocity, V(1));
    gain += c.gain_step;

    own_ = stage.top ? q : xsimd::fma(last_gain_, own_, q);
    if (has_shortcut(stage.j)) shortcuts_[stage.j] = {through_, own_};
    through_ = stage.top ? gain : through_ * gain;
    last_gain_ = gain;
  }

  BASILAR_INLINE Run<V> run() const { return {through_, last_gain_ * own_}; }

  // A short run is as slow as its chain of stages. Every second one therefore answers the run's
  // input directly, and does not wait for the stage above.
  BASILAR_INLINE bool has_shortcut(int j) const {
    return kIsFixed<Count> && j + 1 < count_ && (count_ - j) % 2 == 1;
  }

  BASILAR_INLINE V drive(Stage& stage, V input, V input_of_run) {
    if (!has_shortcut(stage.j)) return drive(stage, input);
    take(stage, input);
    const Run<V> shortcut = shortcuts_[stage.j];
    return stage.control.gain * xsimd::fma(shortcut.gain, input_of_run, shortcut.own);
  }

  BASILAR_INLINE V drive(Stage& stage, V input) {
    take(stage, input);
    return stage.control.gain * (input + stage.motion.q);
  }

  BASILAR_INLINE void take(Stage& stage, V input) {
    stage.motion.p += input;
    if constexpr (kRecords<Steps>) next_step(driven_, stage.j).driven = input + stage.motion.q;
  }

  // The bottom vector is the last of its sample.
  BASILAR_INLINE Step<V>& next_step(Step<V>*& row, int j) const {
    Step<V>& step = row[j];
    if (j == 0) row += count_;
    return step;
  }

  Channel<V, K>* channels_;
  Count count_;
  V velocity_offset_;
  Steps turned_, driven_;  // the rows of the tape that are being written
  Motion<V> motions_[kHeld];
  V through_, own_, last_gain_;  // of the stages turned so far; own_ is before the last gain
  Run<V> shortcuts_[kHeld];
};

}  // namespace
}  // namespace basilar::carfac
