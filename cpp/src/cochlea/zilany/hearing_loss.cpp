// From an audiogram to the health of the hair cells, after Zilany and Bruce (2007). The authors
// look it up in a table of thresholds. Here the entries that are needed are measured, and kept.
#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "cochlea/audiogram.h"
#include "cochlea/zilany/audiometer.h"
#include "cochlea/zilany/design.h"

namespace basilar {
namespace {

// More channels than this share entries on a grid, which bounds the work and costs about 0.3 dB.
constexpr std::size_t kMaxExactChannels = 256;
constexpr double kCfsPerOctave = 24, kStepsPerDb = 2;
constexpr std::size_t kMaxRemembered = 1 << 16;
constexpr std::size_t kBatch = 4 * kLanes;

constexpr double kQuietestDb = -20, kLoudestNormalDb = 80, kLoudestDb = 130;  // SPL
// Above this level C2 can act, and the response no longer has to grow with the level.
constexpr double kMonotonicUpToDb = 60;
constexpr double kScanStepDb = 5;

struct Entry {
  Isa isa;  // they round differently, and a result must not depend on what ran before
  Zilany2014::Species species;
  double fs, cf, loss_db, outer_db;

  auto operator<=>(const Entry&) const = default;
};

struct Health {
  double ohc = 1, ihc = 1, reached_db = 0;
};

// Health from 0 to 1 on a scale that is logarithmic down to about `knee`, so that dB are even.
double health_at(double x, double knee) {
  return x == 1 ? 1 : knee * (std::pow(1 + 1 / knee, x) - 1);
}

// Searches for several entries at once. What each one finds does not depend on the others.
class Search {
 public:
  explicit Search(std::span<const Entry> entries)
      : entries_(entries),
        count_(entries.size()),
        audiometer_(entries[0].species, cf_of(entries), entries[0].fs),
        trials_(count_) {}

  std::vector<Health> run() {
    std::vector<double> normal(count_), target(count_);
    bisect(10, [&](std::size_t i, double x) {
      trials_[i].level_db = normal[i] = std::lerp(kQuietestDb, kLoudestNormalDb, x);
    });
    bisect(10, [&](std::size_t i, double x) {
      const double outer_db = entries_[i].outer_db;
      trials_[i] = {std::min(normal[i] + outer_db, kLoudestDb), outer_db ? health_at(x, 0.05) : 1};
    });

    // No inner hair cell can hide a tone that is heard through C2 alone.
    for (std::size_t i = 0; i < count_; ++i) {
      target[i] = std::min(normal[i] + entries_[i].loss_db, kLoudestDb);
      trials_[i].cihc = 0;
    }
    const std::vector<bool> out_of_reach = scan(target);
    bisect(10, [&](std::size_t i, double x) {
      trials_[i].level_db = target[i];
      trials_[i].cihc = out_of_reach[i] ? 0 : health_at(x, 1e-5);
    });

    scan(target);
    const std::vector<ToneTrial> above = trials_;
    bisect(6, [&](std::size_t i, double x) {
      trials_[i].level_db = above[i].level_db - kScanStepDb * (1 - x);
    });
    std::vector<Health> health;
    for (std::size_t i = 0; i < count_; ++i) {
      health.push_back({trials_[i].cohc, trials_[i].cihc, trials_[i].level_db - normal[i]});
    }
    return health;
  }

 private:
  static std::vector<double> cf_of(std::span<const Entry> entries) {
    std::vector<double> cf;
    for (const Entry& entry : entries) cf.push_back(entry.cf);
    return cf;
  }

  // Leaves each trial at the x from 0 to 1 above which set(i, x) makes its tone audible: exactly 0
  // if it always was, and 1 if it never was.
  template <class Set>
  void bisect(int halvings, Set set) {
    std::vector<double> low(count_, 0);
    double width = 1;
    for (int halving = 0; halving < halvings; ++halving) {
      width /= 2;
      for (std::size_t i = 0; i < count_; ++i) set(i, low[i] + width);
      const std::vector<bool> heard = audiometer_.hears(trials_);
      for (std::size_t i = 0; i < count_; ++i) low[i] += heard[i] ? 0 : width;
    }
    for (std::size_t i = 0; i < count_; ++i) set(i, low[i] / (1 - width));
  }

  // Raises each level in steps until it is heard or at its limit. Returns whether it is heard.
  std::vector<bool> scan(const std::vector<double>& limit_db) {
    std::vector<double> steps;
    for (double limit : limit_db) {
      steps.push_back(std::max(0.0, std::ceil((limit - kMonotonicUpToDb) / kScanStepDb)));
    }
    for (;;) {
      for (std::size_t i = 0; i < count_; ++i) {
        trials_[i].level_db = limit_db[i] - kScanStepDb * steps[i];
      }
      const std::vector<bool> heard = audiometer_.hears(trials_);
      bool done = true;
      for (std::size_t i = 0; i < count_; ++i) {
        if (!heard[i] && steps[i] > 0) --steps[i], done = false;
      }
      if (done) return heard;
    }
  }

  std::span<const Entry> entries_;
  std::size_t count_;
  Audiometer audiometer_;
  std::vector<ToneTrial> trials_;
};

std::map<Entry, Health> look_up(const std::set<Entry>& entries) {
  static std::mutex mutex;
  static std::map<Entry, Health> remembered;
  std::map<Entry, Health> found;
  std::vector<Entry> missing;
  for (const Entry& entry : entries) {
    const std::scoped_lock lock(mutex);
    if (const auto known = remembered.find(entry); known != remembered.end()) {
      found.insert(*known);
    } else if (entry.loss_db == 0) {
      found[entry] = {};
    } else {
      missing.push_back(entry);
    }
  }
  for (std::size_t first = 0; first < missing.size(); first += kBatch) {
    const std::span batch(&missing[first], std::min(kBatch, missing.size() - first));
    const std::vector<Health> health = Search(batch).run();
    const std::scoped_lock lock(mutex);
    if (remembered.size() > kMaxRemembered) remembered.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      found[batch[i]] = remembered[batch[i]] = health[i];
    }
  }
  return found;
}

double on_grid(double value, double steps) { return std::round(value * steps) / steps; }

}  // namespace

std::vector<ChannelLoss> fit_audiogram(const Zilany2014& p, int ear, const std::vector<double>& cf,
                                       double fs) {
  const double synapse_fs = 1e4 * std::ceil(fs / 1e4);  // it takes no other rates
  std::vector<Entry> entries;
  for (double hz : cf) {
    double loss = loss_at(p.audiogram, ear, hz);
    if (cf.size() > kMaxExactChannels) {
      hz = 1000 * std::exp2(on_grid(std::log2(hz / 1000), kCfsPerOctave));
      loss = on_grid(loss, kStepsPerDb);
    }
    entries.push_back({active_isa(), p.species, synapse_fs, hz, loss, p.ohc_share * loss});
  }
  const std::map<Entry, Health> table = look_up({entries.begin(), entries.end()});
  std::vector<ChannelLoss> fit;
  for (std::size_t i = 0; i < cf.size(); ++i) {
    const auto [ohc, ihc, reached] = table.at(entries[i]);
    const double wanted = loss_at(p.audiogram, ear, cf[i]);
    fit.push_back(
        {cf[i], wanted, reached, ohc, ihc, std::abs(reached - wanted) > kLossToleranceDb});
  }
  return fit;
}

}  // namespace basilar
