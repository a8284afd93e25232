// Runs the shards of a stream, or of a clip whose spikes or sums over channels are kept.
//
// The input is cut into chunks, whose spikes fit in the cache. A thread runs a chunk of whichever
// shard is behind, and one that is ahead writes out the chunks that all shards have finished. So
// the threads stay level whatever the firing rates, and none ever waits for another.
#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "pipeline/shard.h"

namespace basilar {

class Scheduler {
 public:
  Scheduler(const Plan& plan, int shards, std::uint64_t seed, std::uint64_t clip,
            ClipPointers<const float> parameters = {});

  // Opens the shards now, not in their first chunks. With `reserve`, a call on one thread then
  // allocates nothing but room in its destinations.
  void open(bool reserve);

  // Starts a call, and returns how many of the threads should work() on it.
  int begin(const Input& input, bool flush, std::span<const Destination> destinations, int threads);

  // Returns when all that is left of the call falls to other threads.
  void work(Worker& worker);

 private:
  // What a shard leaves of a chunk, to be joined with the others'.
  struct Pending {
    std::vector<SpikeBatch> spikes;  // by output
    std::vector<double> sums = {};
  };

  struct Task {
    std::unique_ptr<Shard> shard;
    std::int64_t chunks = 0;  // that it has run in this call
    bool busy = false;
    std::list<Pending> unwritten, spare;
  };

  // These take the lock, if there is one, and give it up while they work.
  using Lock = std::unique_lock<std::mutex>;
  void run_chunk(Task& task, Lock& lock, Worker& worker);
  void write_chunk(Lock& lock, Worker& worker);
  void write_sums(Worker& worker);

  void open(Task& task);
  Task* next_task(Task* last);
  int max_columns(double fs) const;

  const Plan &whole_, &plan_;  // the shards run the second: the same, or its terms
  const std::uint64_t seed_, clip_;
  const ClipPointers<const float> parameters_;
  const int chunk_samples_;
  std::vector<Task> tasks_;
  std::vector<std::optional<SpikeWriter>> writers_;  // by output
  std::vector<Pending*> chunk_;                      // being written, by shard
  std::vector<const SpikeBatch*> batches_;           // its spikes of one output
  std::unique_ptr<Shard> behind_sum_;

  Input input_ = {};
  bool flush_ = false, threaded_ = false, writing_ = false;
  std::span<const Destination> destinations_;
  std::int64_t chunks_ = 0, written_ = 0;
  std::mutex mutex_;
};

// Runs whole clips, each cut into so many shards.
void run_scheduled(const Plan& plan, std::span<const Clip* const> clips, int shards,
                   std::uint64_t seed, int threads, const Execution& execution);

}  // namespace basilar
