#include <algorithm>
#include <limits>

#include "basilar/scores.h"
#include "runtime/error.h"
#include "runtime/parallel.h"
#include "scores/comparison.h"
#include "scores/kernels.h"
#include "scores/limits.h"
#include "scores/preparation.h"

namespace basilar {
namespace {

constexpr double kWorkPerSecond = 0.003;  // s, for a second of sound

template <class Work>
void for_pair(const SoundPair& pair, Work work) {
  pair.name.empty() ? work() : in_context(pair.name, work);
}

}  // namespace

std::vector<Scores> score(std::span<const SoundPair> pairs, const ScoreOptions& options,
                          const Execution& execution) {
  require(options.haspi || options.hasqi || options.haaqi, "no index was asked for");
  double seconds = 0;
  int threads = std::numeric_limits<int>::max();
  for (const SoundPair& pair : pairs) {
    for_pair(pair, [&] {
      kates::check_pair(pair);
      const auto [shorter, longer] = std::minmax(
          {pair.reference.size() / pair.reference_fs, pair.processed.size() / pair.processed_fs});
      threads =
          std::min(threads, kates::pairs_that_fit(shorter, longer, options.hasqi || options.haaqi));
      seconds += shorter;
    });
  }
  threads = std::min(threads, useful_threads(execution, seconds * kWorkPerSecond));

  if (pairs.size() == 1) {
    Scores scores;
    for_pair(pairs[0], [&] {
      scores = kates::compare(pairs[0], options, std::min(threads, kates::kGroups), execution);
    });
    return {scores};
  }
  std::vector<Scores> scores(pairs.size());
  parallel_for(pairs.size(), threads, execution, [&](std::size_t i, Worker& worker) {
    const Execution alone = {.threads = 1, .poll = [&] { worker.checkpoint(); }};
    for_pair(pairs[i], [&] { scores[i] = kates::compare(pairs[i], options, 1, alone); });
  });
  return scores;
}

Scores score(const SoundPair& pair, const ScoreOptions& options, const Execution& execution) {
  return score(std::span(&pair, 1), options, execution)[0];
}

}  // namespace basilar
