#include "sparse/dictionary/tables.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>

#include "runtime/error.h"
#include "runtime/parallel.h"
#include "sparse/dictionary/eigenvalue.h"

namespace basilar::sparse {
namespace {

// The drive of `frames` frames, of which frame `reach` starts with the atom of channel `source`.
AlignedVector<float> project_atom(const AtomsView& atoms, std::int64_t source, int reach,
                                  int frames, Worker& worker) {
  const std::int64_t stride = atoms.stride, start = reach * stride;
  const int length = atoms.row_lengths[source];
  std::vector<float> samples((whole_tiles(frames) + reach) * stride);
  std::vector<float> scratch((kTileFrames + reach) * stride);
  std::copy_n(atoms.rows + source * atoms.pitch, length, &samples[start]);
  AlignedVector<float> drive(whole_tiles(frames) * atoms.lanes);
  std::vector<int> lengths(atoms.lanes / kLanes);
  const auto project = select_kernels().project;
  for (int first = 0; first < frames; first += kTileFrames) {
    worker.checkpoint();
    // Only these taps meet the atom in any frame of the tile.
    const std::int64_t begin = std::max(0, reach - (first + kTileFrames - 1)) * stride;
    const std::int64_t end = start + length - first * stride;
    for (std::size_t group = 0; group < lengths.size(); ++group) {
      lengths[group] =
          static_cast<int>(std::min<std::int64_t>(atoms.group_lengths[group], end) - begin);
    }
    AtomsView part = atoms;
    part.columns += begin * kLanes;
    part.group_lengths = lengths.data();
    project(part, &samples[first * stride + begin], kTileFrames, scratch.data(),
            &drive[first * atoms.lanes]);
  }
  return drive;
}

}  // namespace

void check_dictionary_size(std::int64_t channels, int length, int stride) {
  require_within("the number of channels", static_cast<double>(channels), 1, 2048);
  require_within("the atoms' length (samples)", length, 1, 1 << 18);
  require_within("the stride (samples)", stride, 1, 1 << 16);
  const double lanes = padded(static_cast<int>(channels)), lags = 2.0 * length / stride;
  const double bytes = sizeof(float) * lanes * (lanes * (lags + 2 * kTileFrames) + 2.0 * length);
  require(bytes <= 1e9 && lanes * lanes * lags * length <= 1e12, "a dictionary of ", channels,
          " channels with length ", length, " and stride ", stride,
          " is too large; use fewer channels, shorter atoms or a longer stride");
}

struct Tables::Inhibition {
  AlignedVector<float> weights;
  std::vector<Range> lags;
  InhibitionView view;
  std::optional<FastConvolution> fast_convolution;
  std::vector<float> relative_steps;  // balanced steps but for a common factor, found on first use
  mutable std::atomic<float> step_factor = 0;

  // The weights from a channel are the projection of its atom.
  Inhibition(const AtomsView& atoms, const Execution& execution) {
    const int reach = (atoms.length - 1) / atoms.stride;
    const int rows = atoms.lanes / kLanes * atoms.channels, margin = reach + kTileFrames;
    const std::int64_t pitch = (2 * margin + 1) * kLanes;
    weights.resize(rows * pitch);
    lags.resize(rows);
    relative_steps.resize(atoms.lanes);
    float* lag_zero = weights.data() + margin * kLanes;
    view = {atoms.channels, atoms.lanes, reach, lag_zero, pitch, lags.data(), atoms.lanes / kLanes};

    const double seconds = 1e-11 * atoms.channels * atoms.lanes * reach * atoms.length;
    const auto fill = [&](std::size_t source, Worker& worker) {
      const int overlapping = reach + (atoms.row_lengths[source] - 1) / atoms.stride + 1;
      AlignedVector<float> drive = project_atom(atoms, source, reach, overlapping, worker);
      relative_steps[source] = static_cast<float>(
          1 / std::inner_product(drive.begin(), drive.end(), drive.begin(), 0.0));
      drive[reach * atoms.lanes + source] = 0;

      for (int group = 0; group * kLanes < atoms.lanes; ++group) {
        const auto at = [&](int lag) {
          return &drive[(reach + lag) * atoms.lanes + group * kLanes];
        };
        const auto negligible = [&](int lag) {
          return std::all_of(at(lag), at(lag) + kLanes,
                             [](float weight) { return std::abs(weight) < kNegligibleWeight; });
        };
        Range range = {-reach, overlapping - reach};
        while (range.begin < range.end && negligible(range.begin)) ++range.begin;
        while (range.begin < range.end && negligible(range.end - 1)) --range.end;
        const std::size_t row = group * atoms.channels + source;
        lags[row] = range.begin < range.end ? range : Range{margin, -margin};
        for (int lag = range.begin; lag < range.end; ++lag) {
          std::copy_n(at(lag), kLanes, lag_zero + row * pitch + lag * kLanes);
        }
      }
    };
    parallel_for(atoms.channels, useful_threads(execution, seconds), execution, fill);

    fast_convolution.emplace(atoms, view);
  }
};

Tables::Tables(std::span<const float> atoms, int length, int stride) {
  const int channels = static_cast<int>(atoms.size() / length), lanes = padded(channels);
  const std::int64_t pitch = padded(length) + kLanes;
  rows_.resize(kLanes + channels * pitch);
  columns_.resize(std::size_t{1} * lanes * length);
  row_lengths_.resize(channels);
  group_lengths_.resize(lanes / kLanes);
  for (int channel = 0; channel < channels; ++channel) {
    const auto atom = atoms.subspan(std::size_t{1} * channel * length, length);
    const int group = channel / kLanes;
    for (int n = 0; n < length; ++n) {
      rows_[kLanes + channel * pitch + n] = atom[n];
      columns_[(std::size_t{1} * group * length + n) * kLanes + channel % kLanes] = atom[n];
      if (atom[n] != 0) row_lengths_[channel] = n + 1;
    }
    group_lengths_[group] = std::max(group_lengths_[group], row_lengths_[channel]);
  }
  atoms_ = {channels,
            lanes,
            length,
            stride,
            &rows_[kLanes],
            pitch,
            row_lengths_.data(),
            columns_.data(),
            group_lengths_.data()};
}

Tables::~Tables() {
  for (const auto& table : inhibition_) delete table.load();
  for (const auto& table : overlaps_) delete table.load();
}

template <class Table>
const Table& Tables::made(ForEachIsa<Table>& tables, const Execution& execution) const {
  auto& slot = tables[static_cast<int>(active_isa())];
  if (!slot.load()) {
    auto table = std::make_unique<const Table>(atoms_, execution);
    const Table* none = nullptr;
    if (slot.compare_exchange_strong(none, table.get())) return *table.release();
  }
  return *slot.load();
}

const Overlaps& Tables::overlaps(const Execution& execution) const {
  return made(overlaps_, execution);
}

const InhibitionView& Tables::inhibition(const Execution& execution) const {
  return made(inhibition_, execution).view;
}

const FastConvolution& Tables::fast_convolution(const Execution& execution) const {
  return *made(inhibition_, execution).fast_convolution;
}

std::vector<float> Tables::balanced_steps(const Execution& execution) const {
  const Inhibition& table = made(inhibition_, execution);
  std::vector<float> steps = table.relative_steps;
  if (table.step_factor == 0) {
    table.step_factor =
        static_cast<float>(2 / largest_gram_eigenvalue(atoms_, steps, 1e-3, execution));
  }
  for (float& step : steps) step *= table.step_factor;
  return steps;
}

// At each frequency the eigenvalues sum to the spectrum of the atoms' summed autocorrelations.
double Tables::eigenvalue_bound(const Execution& execution) const {
  const InhibitionView& table = inhibition(execution);
  double bound = table.channels;
  for (int lag = 1; lag <= table.reach; ++lag) {
    double sum = 0;
    for (int channel = 0; channel < table.channels; ++channel) {
      sum += table.weights[(channel / kLanes * table.channels + channel) * table.pitch +
                           lag * kLanes + channel % kLanes];
    }
    bound += 2 * std::abs(sum);
  }
  return bound;
}

double Tables::largest_eigenvalue(const Execution& execution) const {
  if (largest_eigenvalue_ == 0) {
    largest_eigenvalue_ =
        largest_gram_eigenvalue(atoms_, std::vector<float>(atoms_.lanes, 1), 1e-6, execution);
  }
  return largest_eigenvalue_;
}

}  // namespace basilar::sparse
