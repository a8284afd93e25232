// From an audiogram to the health of the outer hair cells.
//
// At threshold the cascade is linear, so a tone's threshold rises by the gain that its best channel
// loses. Each stage filters for all below it, so their healths are solved for together.
#include <algorithm>

#include "cochlea/audiogram.h"
#include "cochlea/carfac/design.h"

namespace basilar::carfac {
namespace {

constexpr int kRounds = 200;
constexpr int kMaxTones = 128;
// The cascade's ends have little gain to lose. That is no news unless the audiogram reaches them.
constexpr double kSpeechBandHz[] = {125, 8000};

class Cascade {
 public:
  Cascade(const std::vector<Resonator>& stages, double velocity_offset)
      : stages_(stages), at_rest_(1 / (1 + velocity_offset * velocity_offset)) {}

  // The power gain of one stage for a tone at the pole of `tone`.
  double power(int stage, double health, int tone) const {
    const Resonator& s = stages_[stage];
    return s.power(s.r0 + s.range * health * at_rest_, s.gain(health), stages_[tone]);
  }

  struct Peak {
    double db;
    int channel;
  };

  Peak peak(const std::vector<double>& health, int tone) const {
    double gain = 1, most = 0;
    int channel = 0;
    for (int stage = std::ssize(stages_) - 1; stage >= 0; --stage) {
      gain *= power(stage, health[stage], tone);
      if (gain > most) most = gain, channel = stage;
    }
    return {10 * std::log10(most), channel};
  }

 private:
  const std::vector<Resonator>& stages_;
  double at_rest_;
};

// Each round shares every tone's error among the stages that act on it (Andersen and Kak 1984).
// Smooth parts of the solution converge first, so the healths do not zigzag.
std::vector<double> solve(const Cascade& cascade, const std::vector<double>& target_db) {
  constexpr double kNudge = 1e-6;
  const int count = static_cast<int>(target_db.size()), stride = (count - 1) / kMaxTones + 1;
  std::vector<double> health(count, 1), slope(count);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> push(count), weight(count);
    for (int tone = 0; tone < count; tone += stride) {
      const auto [db, channel] = cascade.peak(health, tone);
      double total = 0;
      for (int k = channel; k < count; ++k) {
        const double ratio =
            cascade.power(k, health[k] + kNudge, tone) / cascade.power(k, health[k], tone);
        slope[k] = 10 / std::numbers::ln10 * (ratio - 1) / kNudge;
        total += std::abs(slope[k]);
      }
      for (int k = channel; k < count && total > 0; ++k) {
        push[k] += slope[k] * (target_db[tone] - db) / total;
        weight[k] += std::abs(slope[k]);
      }
    }
    for (int k = 0; k < count; ++k) {
      if (weight[k] > 0) health[k] = std::clamp(health[k] + push[k] / weight[k], 0.0, 1.0);
    }
  }
  return health;
}

}  // namespace

std::vector<ChannelLoss> fit_audiogram(const Carfac& p, const std::vector<Resonator>& stages,
                                       const std::vector<double>& cf) {
  const Cascade cascade(stages, p.linear ? 0 : p.velocity_offset);
  const int count = static_cast<int>(cf.size());
  const std::vector<double> healthy(count, 1), dead(count, 0);
  const double low = std::min(kSpeechBandHz[0], p.audiogram.hz.front());
  const double high = std::max(kSpeechBandHz[1], p.audiogram.hz.back());
  std::vector<ChannelLoss> fit;
  for (int ear = 0; ear < p.ears; ++ear) {
    std::vector<double> normal_db(count), target_db(count);
    for (int k = 0; k < count; ++k) {
      normal_db[k] = cascade.peak(healthy, k).db;
      // A loss that is out of reach must not be chased at the cost of its neighbours.
      target_db[k] =
          std::max(normal_db[k] - loss_at(p.audiogram, ear, cf[k]), cascade.peak(dead, k).db);
    }
    const std::vector<double> health = solve(cascade, target_db);
    for (int k = 0; k < count; ++k) {
      const double wanted = loss_at(p.audiogram, ear, cf[k]);
      const double reached = normal_db[k] - cascade.peak(health, k).db;
      fit.push_back(
          {cf[k], wanted, reached, health[k], 1,
           std::abs(reached - wanted) > kLossToleranceDb && cf[k] >= low && cf[k] <= high});
    }
  }
  return fit;
}

}  // namespace basilar::carfac
