#include "pipeline/shard.h"

namespace basilar {
namespace {

constexpr double kSecondsBetweenCheckpoints = 1e-3;

void gather(const Block& all, std::span<const int> channels, const Block& chosen, int samples) {
  const bool adjacent = channels.back() - channels.front() + 1 == std::ssize(channels);
  for (std::ptrdiff_t row = 0; row < samples * all.stride / all.plane_stride; ++row) {
    const float* from = all.data + row * all.plane_stride;
    float* to = chosen.data + row * chosen.plane_stride;
    if (adjacent) {
      std::copy_n(from + channels[0], channels.size(), to);
    } else {
      for (int channel : channels) *to++ = from[channel];
    }
  }
}

}  // namespace

Shard::Shard(const Plan& plan, const ShardRange& range, std::uint64_t seed, std::uint64_t clip,
             ClipPointers<const float> parameters)
    : plan_(plan),
      range_(range),
      first_(plan.summed ? std::ssize(plan.summed->nodes) - 1 : 0),
      nodes_(plan.nodes.size()),
      sinks_(plan.outputs.size()) {
  for (int node = first_; node < std::ssize(nodes_); ++node) {
    if (plan.nodes[node].runs()) open(node, seed, clip, parameters);
  }
  if (!plan.takes_sound && !plan.summed) {
    const int rows = plan.nodes[0].whole ? plan.input_rows : std::ssize(range.channels);
    for (int i = 0; i < rows; ++i) reader_.add(plan.nodes[0].whole ? i : range.channels[i], i);
    nodes_[0].input.allocate(plan.block, 1, padded(rows));
  }
  for (int output = 0; output < std::ssize(sinks_); ++output) open_sink(output);
}

void Shard::open(int index, std::uint64_t seed, std::uint64_t clip,
                 ClipPointers<const float> parameters) {
  const auto& [design, parent, wanted, whole] = plan_.nodes[index];
  const StageInfo& info = design->info();
  Node& node = nodes_[index];
  node.channels.assign(range_.channels.begin(), range_.channels.end());
  if (whole || range_.runs_all) node.channels = all_channels(info.channels);
  const int max_samples = index == first_ ? plan_.block : nodes_[parent].max_given;
  const int lanes = padded(std::ssize(node.channels));
  const bool kept = std::ranges::count(plan_.sources, index, &PlanOutput::node) > 0;
  node.stage =
      design->open({node.channels, max_samples, wanted, seed, clip, kept ? range_.cut : TrainCut{},
                    range_.runs_all, parameters_of(plan_, index, parameters)});
  node.max_given = design->max_given(max_samples);
  for (int port = 0; port < std::ssize(info.ports); ++port) {
    if (!wanted[port]) continue;
    if (info.ports[port].kind == Kind::spikes) {
      node.outputs.spikes[port] = &node.spikes[port];
    } else {
      node.outputs.signals[port] =
          node.signals[port].allocate(node.max_given, info.ports[port].planes(), lanes);
    }
  }
  if (index == first_) return;
  const int planes = plan_.nodes[parent].info().ports[info.input].planes();
  if (plan_.takes_sound_at(index)) {
    node.input.allocate_sound(max_samples, planes);
  } else if (!whole && node.channels != nodes_[parent].channels) {
    node.input.allocate(max_samples, planes, lanes);
  }
}

void Shard::open_sink(int output) {
  const auto [index, port] = plan_.sources[output];
  if (plan_.outputs[output].spikes) {
    const std::size_t trains = trains_of({index, port}).size();
    return sort_scratch_.resize(std::max(sort_scratch_.size(), trains + 1));
  }
  const Node& node = nodes_[index];
  const bool thinned = plan_.is_thinned(index),
             has_all = plan_.nodes[index].whole || range_.runs_all;
  const std::span<const int> channels = thinned ? range_.channels : node.channels;
  std::vector<int> rows(padded(std::ssize(node.channels)), -1);
  for (int i = 0; i < std::ssize(channels); ++i) {
    const int lane = range_.runs_all ? nodes_[0].stage->lane_of(channels[i])
                     : has_all       ? channels[i]
                                     : i;
    rows[lane] = range_.offset + i;
  }
  sinks_[output].signal.emplace(std::move(rows), plan_.nodes[index].info().ports[port].planes(),
                                plan_.outputs[output].shape.back());
}

void Shard::write_to(std::span<const Destination> destinations) {
  for (std::size_t output = 0; output < sinks_.size(); ++output) {
    if (sinks_[output].signal) sinks_[output].signal->start(destinations[output]);
  }
}

void Shard::process(const Input& input, bool flush, Worker& worker) {
  const double block_cost = (plan_.whole_cost + plan_.divisible_cost) * plan_.block;
  double unchecked = 0;
  for (std::int64_t position = 0; position < input.samples; position += plan_.block) {
    const int samples =
        static_cast<int>(std::min<std::int64_t>(plan_.block, input.samples - position));
    const Block block = read(input, position, samples);
    deliver(0, nodes_[0].stage->process(block, samples, nodes_[0].outputs), worker);
    if ((unchecked += block_cost) < kSecondsBetweenCheckpoints) continue;
    unchecked = 0;
    worker.checkpoint();
  }
  finish(flush, worker);
}

void Shard::pass_sums(std::span<const double> sums, bool flush, Worker& worker) {
  const Node& node = nodes_[first_];
  const Block& total = node.outputs.signals[0];
  const std::size_t in_block = node.max_given * total.stride / total.plane_stride;
  for (std::size_t first = 0; first < sums.size(); first += in_block) {
    const std::size_t count = std::min(in_block, sums.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      total.data[i * total.plane_stride] = static_cast<float>(sums[first + i]);
    }
    deliver(first_, static_cast<int>(count * total.plane_stride / total.stride), worker);
  }
  finish(flush, worker);
}

void Shard::finish(bool flush, Worker& worker) {
  for (int index = 0; flush && index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    if (!node.stage) continue;
    while (const int samples = node.stage->flush(node.outputs)) deliver(index, samples, worker);
  }
  for (Sink& sink : sinks_) {
    if (sink.signal) sink.signal->settle();
  }
}

Block Shard::read(const Input& input, std::int64_t position, int samples) {
  if (plan_.takes_sound) return {const_cast<float*>(input.data + position), 1, input.row_stride};
  reader_.read(input, position, samples, nodes_[0].input.block, position + samples);
  return nodes_[0].input.block;
}

// Hands what a stage has just given to the sinks and to the stages behind it.
void Shard::deliver(int index, int samples, Worker& worker) {
  if (samples == 0) return;
  Node& node = nodes_[index];
  node.given += samples;
  for (int output = 0; output < std::ssize(sinks_); ++output) {
    const auto [source, port] = plan_.sources[output];
    auto& sink = sinks_[output].signal;
    if (source == index && sink) sink->write(node.outputs.signals[port], samples, worker);
  }
  for (int child = index + 1; child < std::ssize(nodes_); ++child) {
    if (plan_.nodes[child].parent == index && nodes_[child].stage)
      deliver(child, feed(child, samples), worker);
  }
}

int Shard::feed(int index, int samples) {
  const int parent = plan_.nodes[index].parent, port = plan_.nodes[index].info().input;
  Node &node = nodes_[index], &source = nodes_[parent];
  if (std::vector<Firing>* spikes = source.outputs.spikes[port]) {
    const int given = node.stage->process_spikes(std::span(*spikes).subspan(source.passed[port]),
                                                 samples, node.outputs);
    if (std::ranges::count(plan_.sources, PlanOutput{parent, port}) == 0) spikes->clear();
    source.passed[port] = spikes->size();
    return given;
  }
  const Block &signal = source.outputs.signals[port], &copy = node.input.block;
  if (!copy.data) return node.stage->process(signal, samples, node.outputs);
  if (plan_.takes_sound_at(index)) {
    copy_sound(signal, copy, plan_.input_rows, samples);
  } else {
    gather(signal, node.channels, copy, samples);
  }
  return node.stage->process(copy, samples, node.outputs);
}

Trains Shard::trains_of(PlanOutput source) const {
  const StageInfo& info = plan_.nodes[source.node].info();
  const bool kept = std::ranges::count(plan_.sources, source) > 0;
  return {static_cast<int>(nodes_[source.node].channels.size()), info.ports[source.port].fibers,
          info.ears, plan_.trials, kept ? range_.cut : TrainCut{}};
}

void Shard::reserve_passed_spikes() {
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    for (int port = 0; port < kMaxPorts; ++port) {
      if (!nodes_[index].outputs.spikes[port]) continue;
      const std::int64_t each =
          plan_.nodes[index].design->most_spikes(port, nodes_[index].max_given);
      nodes_[index].spikes[port].reserve(each * trains_of({index, port}).size());
    }
  }
}

void Shard::reserve_spikes(int output, int columns, SpikeBatch& batch) {
  const auto [node, port] = plan_.sources[output];
  const std::int64_t most =
      plan_.nodes[node].design->most_spikes(port, columns) * trains_of({node, port}).size();
  nodes_[node].spikes[port].reserve(most);
  batch.firings.reserve(most);
}

void Shard::take_spikes(int output, SpikeBatch& batch) {
  const auto [index, port] = plan_.sources[output];
  Node& node = nodes_[index];
  const Trains trains = trains_of({index, port});
  order_by_train(node.spikes[port], trains, range_.offset * trains.in_channel(), sort_scratch_,
                 batch.firings);
  node.spikes[port].clear();
  node.passed[port] = 0;
  batch.first = std::exchange(sinks_[output].taken, node.given);
  batch.samples = static_cast<int>(node.given - batch.first);
}

}  // namespace basilar
