// Runs a plan's stages on one shard of the kept channels.
#pragma once

#include <optional>

#include "pipeline/buffers.h"
#include "pipeline/clip_parameters.h"
#include "pipeline/partition.h"
#include "pipeline/signal_sink.h"
#include "pipeline/spike_order.h"
#include "runtime/parallel.h"

namespace basilar {

class Shard {
 public:
  // With `plan.summed`, it has only the stages behind the sum, and is given pass_sums().
  Shard(const Plan& plan, const ShardRange& range, std::uint64_t seed, std::uint64_t clip,
        ClipPointers<const float> parameters);

  // From now on, signals are written from column 0 of these on.
  void write_to(std::span<const Destination> destinations);
  void process(const Input& input, bool flush, Worker& worker);
  void pass_sums(std::span<const double> sums, bool flush, Worker& worker);

  // Where a plan of terms appends its partial sums.
  void append_sums_to(std::vector<double>& sums) { nodes_.back().outputs.sums = &sums; }

  // Makes room for the most spikes of one block, and of so many columns of an output and its batch.
  void reserve_passed_spikes();
  void reserve_spikes(int output, int columns, SpikeBatch& batch);
  // Spikes wait here until they are taken.
  void take_spikes(int output, SpikeBatch& batch);

 private:
  struct Node {
    std::unique_ptr<Stage> stage;  // null if nothing depends on it
    std::vector<int> channels;
    int max_given = 0;
    std::int64_t given = 0;
    BlockBuffer input;  // only if the stage cannot read its source where that lies
    StageOutputs outputs;
    std::array<BlockBuffer, kMaxPorts> signals;
    std::array<std::vector<Firing>, kMaxPorts> spikes;
    std::array<std::size_t, kMaxPorts> passed = {};  // spikes that later stages have seen
  };
  struct Sink {
    std::optional<SignalSink> signal;
    std::int64_t taken = 0;  // samples whose spikes have been
  };

  void open(int index, std::uint64_t seed, std::uint64_t clip,
            ClipPointers<const float> parameters);
  void open_sink(int output);
  Block read(const Input& input, std::int64_t position, int samples);
  void finish(bool flush, Worker& worker);
  void deliver(int index, int samples, Worker& worker);
  int feed(int index, int samples);
  Trains trains_of(PlanOutput source) const;

  const Plan& plan_;
  const ShardRange range_;
  const int first_;  // of the nodes that it runs
  RowReader reader_;
  std::vector<Node> nodes_;
  std::vector<Sink> sinks_;
  std::vector<std::uint32_t> sort_scratch_;
};

}  // namespace basilar
