#include "cochlea/zilany/design.h"

#include <algorithm>

#include "cochlea/zilany/bank.h"
#include "cochlea/zilany/middle_ear.h"

namespace basilar {
namespace {

enum Ports { kIhc, kBm };

class ZilanyStage final : public Stage {
 public:
  ZilanyStage(Zilany2014::Species species, const std::vector<ZilanyChannel>& channels, double fs)
      : middle_ear_(species, fs), bank_(channels, fs) {}

  int process(const Block& input, int samples, const StageOutputs& outputs) override {
    for (int done = 0; done < samples; done += kZilanyTile) {
      const int count = std::min(kZilanyTile, samples - done);
      for (int n = 0; n < count; ++n) {
        const auto [pressure, step] = middle_ear_.step(input.data[done + n]);
        std::ranges::fill(heard_.rows[n + 1].pressure, pressure);
        std::ranges::fill(heard_.rows[n + 1].step, step);
      }
      bank_.process({&heard_, 1}, count, outputs.signals[kIhc].from(done),
                    outputs.signals[kBm].from(done));
    }
    return samples;
  }

 private:
  ZilanyInput heard_ = {};
  MiddleEar middle_ear_;
  ZilanyBank bank_;
};

class ZilanyDesign final : public Design {
 public:
  ZilanyDesign(const Zilany2014& p, std::vector<double> cf, const Upstream& sound)
      : species_(p.species) {
    info_ = sound.continued;
    info_.set_cf(cf);
    info_.cost = 4;
    if (!p.audiogram.hz.empty()) info_.hearing_loss = fit_audiogram(p, sound.ear, cf, sound.fs);
    const std::vector<ChannelLoss>& fit = info_.hearing_loss;
    for (std::size_t i = 0; i < cf.size(); ++i) {
      const double cohc = fit.empty() ? p.cohc[i % p.cohc.size()] : fit[i].ohc;
      const double cihc = fit.empty() ? p.cihc[i % p.cihc.size()] : fit[i].ihc;
      channels_.push_back(design_zilany_channel(species_, cf[i], cohc, cihc, sound.fs));
    }
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    std::vector<ZilanyChannel> chosen;
    for (int channel : setup.channels) chosen.push_back(channels_[channel]);
    return std::make_unique<ZilanyStage>(species_, chosen, info_.fs);
  }

 private:
  Zilany2014::Species species_;
  std::vector<ZilanyChannel> channels_;
};

}  // namespace

std::unique_ptr<Design> design_zilany(const Zilany2014& parameters, std::vector<double> cf,
                                      const Upstream& sound) {
  return std::make_unique<ZilanyDesign>(parameters, std::move(cf), sound);
}

}  // namespace basilar
