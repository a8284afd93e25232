#include "scores/cepstra.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/error.h"
#include "scores/alignment.h"

namespace basilar::kates {
namespace {

constexpr float kDither = 0.1f;  // dB

const float* cosine_basis() {
  static const auto basis = [] {
    std::array<float, kCepstra * kBands> rows;
    const double norm = std::sqrt((kBands + 1) / 2.0);
    for (int j = 0; j < kCepstra; ++j) {
      for (int k = 0; k < kBands; ++k) {
        const double angle = (j + 1) * std::numbers::pi * k / (kBands - 1);
        rows[j * kBands + k] = static_cast<float>(std::cos(angle) / norm);
      }
    }
    return rows;
  }();
  return basis.data();
}

// The cepstra of all frames, and then their mean amplitude, as rows of frames.pitch().
Scratch projected(const Frames& frames, int part) {
  Scratch rows((kCepstra + 1) * frames.pitch());
  BASILAR_SELECT(project_frames)(frames.at(part, 0, 0), frames.pitch(), cosine_basis(),
                                 rows.data());
  return rows;
}

std::vector<int> gate(const Frames& frames, const Scratch& rows, std::string_view index) {
  const float* amplitude = rows.data() + kCepstra * frames.pitch();
  const double threshold = std::pow(10, kAudible / 20.0);
  std::vector<int> kept;
  kept.reserve(frames.count);
  for (int frame = 0; frame < frames.count; ++frame) {
    if (amplitude[frame] > threshold) kept.push_back(frame);
  }
  require(kept.size() >= 2, "the reference is inaudible to the ear of ", index,
          ", so its level is probably too low. Samples are pascals, and speech is at about 65 dB ",
          "SPL; scale both sounds by one gain, as level= and --level do");
  return kept;
}

// Keeps the gated frames at the row's start, with no mean and unit energy. False if it is constant.
bool standardize(float* row, const std::vector<int>& kept, std::optional<std::uint64_t> key) {
  const int count = static_cast<int>(kept.size());
  for (int n = 0; n < count; ++n) row[n] = row[kept[n]];
  if (key) {
    // The basis has unit norm, so dither in each band is the same dither in each cepstrum.
    const Scratch normals(whole_blocks(count));
    BASILAR_SELECT(draw_normals)(*key, normals.data(), static_cast<int>(whole_blocks(count)));
    for (int n = 0; n < count; ++n) row[n] += kDither * normals.data()[n];
  }
  const double mean = std::reduce(row, row + count, 0.0) / count;
  const double energy = std::transform_reduce(row, row + count, 0.0, std::plus(),
                                              [&](double x) { return (x - mean) * (x - mean); });
  const double scale = energy < kTiny ? 0 : 1 / std::sqrt(energy);
  for (int n = 0; n < count; ++n) row[n] = static_cast<float>((row[n] - mean) * scale);
  return scale > 0;
}

double correlation_of(const Moments& sums, int lane, int count) {
  const double xx = sums.xx[lane] - sums.x[lane] * sums.x[lane] / count;
  const double yy = sums.yy[lane] - sums.y[lane] * sums.y[lane] / count;
  const double xy = sums.xy[lane] - sums.x[lane] * sums.y[lane] / count;
  return xx < kTiny || yy < kTiny ? 0 : std::min(1.0, std::abs(xy) / std::sqrt(xx * yy));
}

}  // namespace

std::vector<int> audible_frames(const Frames& frames, std::string_view index) {
  return gate(frames, projected(frames, kReference), index);
}

std::vector<double> cepstral_correlations(const Frames& envelopes, const ModulationFilters& filters,
                                          std::optional<std::uint64_t> dither_key,
                                          std::string_view index, Worker& worker) {
  const Scratch rows[] = {projected(envelopes, kReference), projected(envelopes, kProcessed)};
  const auto row = [&](int part, int j) { return rows[part].data() + j * envelopes.pitch(); };
  const std::vector<int> kept = gate(envelopes, rows[kReference], index);
  const int count = static_cast<int>(kept.size());
  bool constant[kCepstra] = {};
  for (const int part : {kReference, kProcessed}) {
    for (int j = 0; j < kCepstra; ++j) {
      const auto key = dither_key ? std::optional(Random(*dither_key, part, j).bits()) : dither_key;
      if (!standardize(row(part, j), kept, key)) constant[j] = true;
    }
  }

  // Fast convolution, with a filter in each lane and the two sounds as real and imaginary parts.
  int reach = 0;
  for (const auto& taps : filters) reach = std::max(reach, static_cast<int>(taps.size()) - 1);
  const int size = static_cast<int>(std::bit_ceil(std::max(64u, 6u * reach))),
            hop = size - 2 * reach;
  const FourierView fourier = {size, shared_twiddles()};
  const auto forward = BASILAR_SELECT(transform);
  const int floats = size * kPointFloats;
  const Scratch scratch(3 * floats);
  float *responses = scratch.data(), *spectra = responses + floats, *points = spectra + floats;
  std::fill_n(responses, floats, 0.f);
  for (std::size_t lane = 0; lane < filters.size(); ++lane) {
    for (std::size_t n = 0; n < filters[lane].size(); ++n) {
      responses[n * kPointFloats + lane] = filters[lane][n];
      responses[(size - n) % size * kPointFloats + lane] = filters[lane][n];
    }
  }
  forward(fourier, responses);

  Moments moments[kCepstra] = {};
  for (int first = 0; first < count; first += hop) {
    worker.checkpoint();
    std::fill_n(spectra, floats, 0.f);
    for (int n = std::max(0, first - reach); n < std::min(count, first + hop + reach); ++n) {
      float* point = spectra + (n - first + reach) * kPointFloats;
      for (int j = 0; j < kCepstra; ++j) {
        point[j] = row(kReference, j)[n];
        point[kLanes + j] = row(kProcessed, j)[n];
      }
    }
    forward(fourier, spectra);
    for (int j = 0; j < kCepstra; ++j) {
      BASILAR_SELECT(add_filtered_moments)(fourier, spectra, j, responses, reach,
                                           std::min(hop, count - first), points, moments[j]);
    }
  }

  std::vector<double> correlations(filters.size());
  for (int lane = 0; lane < std::ssize(filters); ++lane) {
    for (int j = 0; j < kCepstra; ++j) {
      if (!constant[j]) correlations[lane] += correlation_of(moments[j], lane, count) / kCepstra;
    }
  }
  return correlations;
}

}  // namespace basilar::kates
