#include "cochlea/carfac/stage.h"

#include <algorithm>

#include "cochlea/carfac/design.h"
#include "cochlea/carfac/layout.h"
#include "runtime/error.h"

namespace basilar::carfac {
namespace {

Kernel kernel_for(const Coefficients& design) {
  return BASILAR_SELECT(choose_kernel)(design.constants.channels, design.in_double);
}

// Within a sample, a stage passes on its input times its gain, which is about a half. So what gets
// through half of the lanes is usually lost in the rounding of the stages on its way.
bool needs_far_scan(const Coefficients& design, const Kernel& kernel) {
  constexpr double kLostOfStage = 1e-8, kLostOfSound = 1e-6;  // sound has yet to be amplified
  const int channels = design.constants.channels, half = kernel.width / 2;
  for (int source = half + 1; source <= kernel.width; ++source) {  // the last is the sound
    const bool is_sound = source == kernel.width;
    if (!is_sound && source * kernel.vectors >= channels) continue;
    double gain = 1;
    for (int k = (source - half) * kernel.vectors; k < std::min(channels, source * kernel.vectors);
         ++k) {
      gain *= std::max(design.channels[k].gain_curve[0], design.channels[k].control.gain);
    }
    if (gain > (is_sound ? kLostOfSound : kLostOfStage)) return true;
  }
  return design.in_double;
}

// What a kernel works on. The job is kept, since copying one would wait for the last block's
// stores.
template <class Real>
struct State {
  explicit State(const Coefficients& design) : kernel(kernel_for(design)) {
    job.constants = &design.constants;
    job.vectors = kernel.vectors;
    job.far_scan = needs_far_scan(design, kernel);
  }

  void run(bool (*function)(const Job&), Block sound, int samples) {
    job.sound = sound, job.samples = samples;
    job.channels = channels.data(), job.extras = extras.data(), job.agc = agc.data();
    job.scratch = scratch.data(), job.received = received.data();
    require(function(job), "carfac: with these parameters the cascade is unstable on this sound; ",
            "raise min_damping or erb_step, or turn linear off");
  }

  Kernel kernel;
  Job job = {};
  AlignedVector<Real> channels, extras, agc, scratch;
  std::array<int, kMaxAgcStages> received = {};
};

template <class Real>
class CarfacStage final : public Stage {
 public:
  CarfacStage(const Coefficients& design, std::int64_t open_loop_from, bool in_order)
      : state_(design), until_open_(open_loop_from) {
    const Kernel& kernel = state_.kernel;
    const int channels = design.constants.channels;
    lay_out_runs(design.channels, kPassThrough, channels, kernel, state_.channels);
    lay_out_runs(design.extras, kPassThroughExtras, channels, kernel, state_.extras);
    for (int ear = 0; ear < design.constants.ears; ++ear) {
      lay_out_runs(design.agc, {}, channels, kernel, state_.agc);
    }
    state_.scratch.resize((kScratchRows * kernel.vectors + kMaxTaps) * kernel.width);
    state_.job.in_order = in_order;
  }

  int process(const Block& input, int samples, const StageOutputs& outputs) override {
    const int closed = static_cast<int>(std::min<std::int64_t>(samples, until_open_));
    until_open_ -= closed;
    if (closed > 0) run(input, 0, closed, outputs, false);
    if (closed < samples) run(input, closed, samples - closed, outputs, true);
    return samples;
  }

  int lane_of(int channel) const override {
    const Kernel& kernel = state_.kernel;
    if (state_.job.in_order) return channel;
    return channel % kernel.vectors * kernel.width + channel / kernel.vectors;
  }

 private:
  void run(Block sound, int first, int samples, const StageOutputs& outputs, bool open_loop) {
    state_.job.open_loop = open_loop;
    for (int output = 0; output < kOutputs; ++output) {
      state_.job.outputs[output] = outputs.signals[output].from(first);
    }
    state_.run(state_.kernel.run, sound.from(first), samples);
  }

  State<Real> state_;
  std::int64_t until_open_;
};

class ClipsStage final : public Stage {
 public:
  ClipsStage(const Coefficients& design, int places) : state_(design) {
    const int channels = design.constants.channels;
    state_.channels = lay_out_clips(design.channels, kPassThrough, channels, places);
    state_.agc = lay_out_clips(design.agc, {}, channels, places);
    state_.scratch.resize((kScratchRows * state_.kernel.vectors + places + kMaxTaps) * kLanes);
  }

  int process(const Block& input, int samples, const StageOutputs& outputs) override {
    state_.job.outputs[kIhc] = outputs.signals[kIhc];
    state_.run(state_.kernel.run_clips, input, samples);
    return samples;
  }

 private:
  State<float> state_;
};

class CarfacDesign final : public Design {
 public:
  CarfacDesign(const Carfac& p, const StageInfo& continued)
      : open_loop_from_(p.open_loop_from ? *p.open_loop_from : INT64_MAX) {
    info_ = continued;
    design_cascade(p, info_.fs, design_);
    design_hair_cells(p, info_.fs, design_);
    design_agc(p, info_.fs, design_);
    const bool synapse = p.ihc == Carfac::Ihc::synapse;
    if (synapse) info_.ports.back().leading.push_back(kFiberClasses);
    info_.set_cf(design_.cf);
    info_.coupled = true;
    info_.cost = 0.3 * p.ears * (design_.in_double ? 3 : 1) * (synapse ? 2 : 1);
    info_.block = p.ears == 1 && !synapse ? 512 : 256;
    info_.hearing_loss = design_.hearing_loss;
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    if (design_.in_double)
      return std::make_unique<CarfacStage<double>>(design_, open_loop_from_, !setup.any_order);
    return std::make_unique<CarfacStage<float>>(design_, open_loop_from_, !setup.any_order);
  }

  int clip_rows(int port) const override {
    const Constants& c = design_.constants;
    const Kernel kernel = kernel_for(design_);
    const bool plain = c.ears == 1 && !c.stage_delay && !c.legacy && open_loop_from_ == INT64_MAX &&
                       (c.cell.style == Style::one_cap || c.cell.style == Style::two_cap);
    if (!plain || port != kIhc || !kernel.run_clips) return 0;
    return (c.channels + kernel.vectors - 1) / kernel.vectors * kernel.vectors;
  }

  std::unique_ptr<Stage> open_clips(int port) const override {
    return std::make_unique<ClipsStage>(design_, clip_rows(port));
  }

 private:
  Coefficients design_;
  std::int64_t open_loop_from_;
};

}  // namespace

std::unique_ptr<Design> make_design(const Carfac& parameters, const StageInfo& continued) {
  return std::make_unique<CarfacDesign>(parameters, continued);
}

}  // namespace basilar::carfac
