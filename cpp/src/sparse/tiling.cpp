// Split tiling: a few passes at a time, first over tiles that narrow by a block a side with each
// pass, then over the wedges between them. No block is computed twice, and there is no barrier: a
// thread waits only for the blocks that it is about to read. Those belong to earlier rounds, whose
// tiles some thread has taken, so the wait always ends.
#include "sparse/tiling.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime/aligned.h"

namespace basilar::sparse {
namespace {

// A wave of this many passes stays within the second-level cache.
constexpr int kMaxPassesATile = 8;
constexpr int kTilesAThread = 3;
constexpr std::chrono::microseconds kSpin{50};

// Its border moves by `slope` blocks with each pass. With no slope it is the stretches' own.
struct Border {
  std::int64_t block;
  int slope;
};

struct Tile {
  int first_pass;
  int passes;
  Border left, right;
};

// Tiles that do not depend on each other.
using Round = std::vector<Tile>;

std::vector<Round> make_rounds(std::span<const Stretch> passes, int threads) {
  std::vector<Round> rounds;
  for (int first = 0, depth; first < std::ssize(passes); first += depth) {
    const std::int64_t begin = passes[first].begin, blocks = passes[first].end - begin;
    const std::int64_t count =
        threads == 1 ? 1 : std::clamp<std::int64_t>(blocks, 1, kTilesAThread * threads);
    const std::int64_t deepest =
        std::min<std::int64_t>({count == 1 ? kMaxPassesATile : 1 + blocks / count / 2,
                                kMaxPassesATile, std::ssize(passes) - first});
    for (depth = 1; depth < deepest && passes[first + depth].reach == 1;) ++depth;

    const auto border = [&](std::int64_t index, int slope) {
      return Border{begin + blocks * index / count, index % count ? slope : 0};
    };
    rounds.emplace_back();
    for (int tile = 0; tile < count; ++tile) {
      rounds.back().push_back({first, depth, border(tile, 1), border(tile + 1, -1)});
    }
    if (depth == 1) continue;
    rounds.emplace_back();
    for (int wedge = 1; wedge < count; ++wedge) {
      rounds.back().push_back({first, depth, border(wedge, -1), border(wedge, 1)});
    }
  }
  return rounds;
}

// Most waits are shorter than a sleep. Yielding instead would hand a busy machine's other programs
// a whole time slice.
template <class Ready>
void wait_until(Ready ready, Worker& worker) {
  if (ready()) return;
  const auto start = std::chrono::steady_clock::now();
  while (!ready()) {
    if (std::chrono::steady_clock::now() - start < kSpin) continue;
    worker.checkpoint();
    std::this_thread::sleep_for(kSpin);
  }
}

// How many passes each block has been through.
class Progress {
 public:
  explicit Progress(std::span<const Stretch> passes)
      : passes_(passes), first_(passes.back().begin), counts_(passes.front().end - first_) {}

  void await(int pass, std::int64_t block, Worker& worker) const {
    if (pass == 0) return;
    const Stretch& before = passes_[pass - 1];
    const int reach = passes_[pass].reach;
    const std::int64_t end = std::min(before.end, block + reach + 1);
    for (std::int64_t near = std::max(before.begin, block - reach); near < end; ++near) {
      const std::atomic<int>& count = counts_[near - first_].value;
      wait_until([&] { return count.load(std::memory_order_acquire) >= pass; }, worker);
    }
  }

  void finish(int pass, std::int64_t block) {
    counts_[block - first_].value.store(pass + 1, std::memory_order_release);
  }

 private:
  struct alignas(kCacheLine) Count {
    std::atomic<int> value = 0;
  };

  const std::span<const Stretch> passes_;
  const std::int64_t first_;
  std::vector<Count> counts_;
};

}  // namespace

void run_tiled(std::span<const Stretch> passes, int threads, const Execution& execution,
               const std::function<void(int, std::int64_t, Worker&)>& body) {
  Progress progress(passes);
  const auto cover = [&](const Tile& tile, Worker& worker) {
    const int first = tile.first_pass, depths = tile.passes;
    const Border left = tile.left, right = tile.right;
    const auto begin_at = [&](int depth) {
      return left.slope ? left.block + left.slope * depth : passes[first + depth].begin;
    };
    const auto end_at = [&](int depth) {
      return right.slope ? right.block + right.slope * depth : passes[first + depth].end;
    };
    // In waves, along which each pass is one block behind the one before.
    for (std::int64_t wave = begin_at(0) - depths; wave < end_at(depths - 1) + depths; ++wave) {
      worker.checkpoint();
      for (int depth = 0; depth < depths; ++depth) {
        const std::int64_t block = wave - depth;
        if (block < begin_at(depth) || block >= end_at(depth)) continue;
        progress.await(first + depth, block, worker);
        body(first + depth, block, worker);
        progress.finish(first + depth, block);
      }
    }
  };

  // A thread starts each round on its own share, which is in its cache, and then helps the others
  // from the far end of theirs.
  const std::vector<Round> rounds = make_rounds(passes, threads);
  const std::size_t max_tiles = std::size_t{1} * kTilesAThread * threads;
  std::vector<std::atomic_flag> taken(rounds.size() * max_tiles);
  parallel_for(threads, threads, execution, [&](std::size_t share, Worker& worker) {
    for (std::size_t round = 0; round < rounds.size(); ++round) {
      const std::size_t count = rounds[round].size(), home = count * share / threads;
      const std::size_t own = count * (share + 1) / threads - home;
      for (std::size_t turn = 0; turn < count; ++turn) {
        const std::size_t tile = turn < own ? home + turn : (home + count + own - 1 - turn) % count;
        if (!taken[round * max_tiles + tile].test_and_set()) cover(rounds[round][tile], worker);
      }
    }
  });
}

}  // namespace basilar::sparse
