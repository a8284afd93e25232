#include "sparse/pursuit/pursuit.h"

#include <algorithm>
#include <cmath>

#include "sparse/tuning.h"

namespace basilar::sparse {

void add_spikes(std::span<const Spike> more, std::vector<Spike>& sum) {
  const auto atom = [](const Spike& spike) { return std::pair(spike.frame, spike.channel); };
  for (const Spike& spike : more) {
    const auto place = std::ranges::lower_bound(sum, atom(spike), {}, atom);
    if (place == sum.end() || atom(*place) != atom(spike)) {
      sum.insert(place, spike);
    } else if ((place->amplitude += spike.amplitude) == 0) {
      sum.erase(place);
    }
  }
}

void Pursuit::subtract(Spike spike) const {
  kernels.subtract(all, overlaps.of(spike.channel), spike, negligible, scratch.runs.data());
}

// One search lists the atoms that are near the best, and the best of that list are then taken.
std::span<const Spike> Pursuit::pick(float& best_score, int max_picks, bool exact) const {
  std::vector<Spike>& picks = scratch.changes;
  picks.clear();
  const auto score = [&](Candidate each) { return std::abs(all.rows[each.place]) * each.weight; };
  Candidate* list = scratch.candidates.data();
  do {
    const float floor = std::max(threshold, kSearchDepth * best_score);
    auto [count, highest] = kernels.find_candidates(all, floor, list);
    best_score = std::min(highest, floor);
    while (count > 0) {
      int kept = 0, best = -1;
      highest = floor;
      for (const Candidate each : std::span(list, count)) {
        const float own = score(each);
        if (own > highest) highest = own, best = each.place;
        list[kept] = each;
        kept += own > floor;
      }
      count = kept;
      if (best < 0) break;
      if (std::ssize(picks) == max_picks) return picks;
      picks.push_back({best % all.pitch, best / all.pitch, all.rows[best]});
      subtract(picks.back());
      if (exact) best_score = highest, count = 0;
    }
  } while (best_score > threshold);
  return picks;
}

// Later picks leave earlier ones with the wrong size, or in the wrong place. So each spike is put
// back and picked again among the nearby frames, as in cyclic matching pursuit (Sturm and
// Christensen 2010). That costs no spike, and is done if it gains enough to be worth the time.
std::span<const Spike> Pursuit::refit(std::span<const Spike> spikes) const {
  scratch.changes.clear();
  for (const auto [frame, channel, amplitude] : spikes) {
    const float* row = all.rows + channel * all.pitch;
    const float* autocorrelation = overlaps.autocorrelation(channel) + kRunFrames / 2;
    const float weight = all.channel_weights[channel] * all.frame_weights[frame];
    const float min_change = threshold / (kRefitGain * weight);
    Spike best = {frame, channel, std::hypot(amplitude + row[frame], min_change)};
    for (int other = std::max(frame - kRunFrames / 2, frames.begin);
         other < std::min(frame + kRunFrames / 2, frames.end); ++other) {
      const float match = row[other] + amplitude * autocorrelation[other - frame];
      if (std::abs(match) > std::abs(best.amplitude)) best = {other, channel, match};
    }
    const auto change = [&](Spike spike) {
      scratch.changes.push_back(spike);
      subtract(spike);
    };
    if (best.frame != frame) {
      change({frame, channel, -amplitude});
      change(best);
    } else if (std::abs(row[frame]) > min_change) {
      change({frame, channel, row[frame]});
    }
  }
  return scratch.changes;
}

}  // namespace basilar::sparse
