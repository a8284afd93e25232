#include "sparse/cuda/tables.h"

#include <algorithm>

#include "basilar/cuda.h"
#include "runtime/error.h"
#include "sparse/dictionary/tables.h"

namespace basilar::cuda {
namespace {

static_assert(kGroupChannels == kLanes && sparse::kTileFrames % kTileFrames == 0);

constexpr std::int64_t kMaxQuads = (std::int64_t{2} << 30) / sizeof(Quad);

// The quad that holds a frame, which may be negative.
int quad_of(int frame) { return frame >> 2; }

int stored_quads(const Filter& filter) {
  return filter.first_quad > filter.last_quad ? 0
                                              : filter.last_quad - filter.first_quad + kWindowQuads;
}

// weights_of(group, source, lag) points to a weight for each channel of the group. They are zero
// outside lags_of(group, source).
template <class LagsOf, class WeightsOf>
DeviceFilters upload_filters(const Stream& stream, int groups, int sources, LagsOf lags_of,
                             WeightsOf weights_of) {
  std::vector<Filter> filters;
  std::int64_t size = 0;
  for (int row = 0; row < groups * sources; ++row) {
    const sparse::Range lags = lags_of(row / sources, row % sources);
    Filter filter = {0, 1, 0};
    if (lags.begin < lags.end) {
      filter.first_quad = quad_of(1 - lags.end);
      filter.last_quad = quad_of(kTileFrames - 1 - lags.begin);
      filter.origin = static_cast<int>(size) + (filter.last_quad + 1) * kGroupChannels;
    }
    filters.push_back(filter);
    size += stored_quads(filter) * kGroupChannels;
    require(size <= kMaxQuads,
            "this dictionary's tables would take over 2 GB on a GPU; "
            "use fewer channels or shorter atoms, or the CPU");
  }

  std::vector<Quad> weights(size);
  for (int row = 0; row < groups * sources; ++row) {
    const sparse::Range lags = lags_of(row / sources, row % sources);
    for (int lag = lags.begin; lag < lags.end; ++lag) {
      const float* values = weights_of(row / sources, row % sources, lag);
      Quad* quads = &weights[filters[row].origin + quad_of(lag) * kGroupChannels];
      for (int channel = 0; channel < kGroupChannels; ++channel) {
        quads[channel].at[lag - quad_of(lag) * kQuadFrames] = values[channel];
      }
    }
  }
  return {stream.uploaded(weights), stream.uploaded(filters), sources};
}

// The sample at `phase` within a frame is tap phase + k * stride of the atoms k frames earlier.
DeviceFilters upload_projection(const Stream& stream, const sparse::AtomsView& atoms) {
  const auto lags_of = [&](int group, int phase) {
    const int taps = (atoms.group_lengths[group] - phase + atoms.stride - 1) / atoms.stride;
    return sparse::Range{1 - taps, 1};
  };
  const auto weights_of = [&](int group, int phase, int lag) {
    return atoms.columns +
           (std::int64_t{group} * atoms.length + phase - lag * atoms.stride) * kLanes;
  };
  return upload_filters(stream, atoms.lanes / kLanes, std::min(atoms.stride, atoms.length), lags_of,
                        weights_of);
}

DeviceFilters upload_inhibition(const Stream& stream, const sparse::InhibitionView& table) {
  const auto lags_of = [&](int group, int source) {
    return table.lags[group * table.channels + source];
  };
  const auto weights_of = [&](int group, int source, int lag) {
    return table.weights + (group * table.channels + source) * table.pitch + lag * kLanes;
  };
  return upload_filters(stream, table.lanes / kLanes, table.channels, lags_of, weights_of);
}

}  // namespace

DeviceAtoms::DeviceAtoms(const Stream& stream, const Dictionary& dictionary)
    : length_(dictionary.length()) {
  std::vector<float> rows;
  for (int channel = 0; channel < dictionary.channels(); ++channel) {
    const auto atom = dictionary.atom(channel);
    rows.insert(rows.end(), atom.begin(), atom.end());
  }
  rows_ = stream.uploaded(rows);
  lengths_ =
      stream.uploaded(std::span(dictionary.tables().atoms().row_lengths, dictionary.channels()));
}

Tables::Tables(const Stream& stream, int index, const Dictionary& source,
               const Execution& execution)
    : device(index),
      dictionary(source),
      groups(source.tables().atoms().lanes / kLanes),
      atoms(stream, source),
      projection(upload_projection(stream, source.tables().atoms())),
      inhibition(upload_inhibition(stream, source.tables().inhibition(execution))) {}

DeviceDictionary::DeviceDictionary(const Dictionary& dictionary, int device,
                                   const Execution& execution) {
  // Uploads wait until they are done, so any stream may read the tables.
  tables_ = std::make_shared<const Tables>(Stream(device, nullptr), device, dictionary, execution);
}

}  // namespace basilar::cuda
