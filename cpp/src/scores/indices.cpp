#include "scores/indices.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "scores/cepstra.h"
#include "scores/design.h"

namespace basilar::kates {
namespace {

using std::numbers::pi;

struct Network {
  struct {
    double bias, weights[10], output_weight;
  } hidden[4];
  double bias;
};

constexpr Network kNetworks[] = {
#include "scores/haspi_networks.inc"
};
constexpr double kNetworkScale = 0.9508;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// shape(n) under a Hann window that reaches `reach` taps to each side.
template <class Shape>
std::vector<float> windowed(int reach, Shape shape) {
  std::vector<float> taps(reach + 1);
  for (int n = 0; n <= reach; ++n) {
    taps[n] = static_cast<float>((1 + std::cos(pi * n / reach)) * shape(n));
  }
  return taps;
}

// The published filters take the frames' rate to be 2560 Hz, though it is 2666.7.
ModulationFilters haspi_filters() {
  constexpr std::pair<double, int> kHzAndReach[] = {{0, 307},  {6, 307}, {10, 307}, {16, 192},
                                                    {25, 122}, {40, 76}, {64, 48},  {100, 30},
                                                    {160, 19}, {256, 12}};
  ModulationFilters filters;
  for (const auto& [hz, reach] : kHzAndReach) {
    filters.push_back(windowed(reach, [f = hz](int n) { return std::cos(2 * pi * f * n / 2560); }));
  }
  return filters;
}

ModulationFilters haaqi_filters() {
  constexpr double kEdgesHz[] = {20, 32, 50, 80, 125};
  const auto low_pass = [](double hz, int n) {
    return n == 0 ? hz / 125 : std::sin(pi * hz * n / 125) / (pi * n);
  };
  ModulationFilters filters;
  for (int k = 0; k < 4; ++k) {
    filters.push_back(windowed(
        64, [&](int n) { return low_pass(kEdgesHz[k + 1], n) - low_pass(kEdgesHz[k], n); }));
  }
  return filters;
}

double synchrony_of(const Frames& tiles) {
  std::array<double, kBands> weights;
  for (int band = 0; band < kBands; ++band) {
    weights[band] = 1 / std::sqrt(1 + std::pow(center_frequency(band) / 3500, 10));
  }
  double sum = 0, total_weight = 0;
  for (const int frame : audible_frames(tiles, "HASQI and HAAQI")) {
    for (int band = 0; band < kBands; ++band) {
      const int group = band / kLanes, lane = band % kLanes;
      if (tiles.at(kTileLevel, group, frame)[lane] <= kAudible) continue;
      sum += weights[band] * tiles.at(kTileCorrelation, group, frame)[lane];
      total_weight += weights[band];
    }
  }
  return total_weight > 0 ? sum / total_weight : 0;
}

using Spectrum = EarReport::Bands<double>;

Spectrum shares_of(Spectrum levels) {
  for (double& level : levels) level = std::pow(10, level / 20);
  const double total = std::accumulate(levels.begin(), levels.end(), 0.0);
  for (double& level : levels) level /= total;
  return levels;
}

double likeness(std::span<const double> differences, double scale) {
  const double mean =
      std::accumulate(differences.begin(), differences.end(), 0.0) / differences.size();
  double squares = 0;
  for (const double difference : differences) squares += (difference - mean) * (difference - mean);
  return std::clamp(1 - kBands * std::sqrt(squares / differences.size()) / scale, 0.0, 1.0);
}

}  // namespace

Haspi haspi_of(const Frames& envelopes, std::optional<std::uint64_t> dither_key, Worker& worker) {
  static const ModulationFilters filters = haspi_filters();
  Haspi result = {};
  std::ranges::copy(cepstral_correlations(envelopes, filters, dither_key, "HASPI", worker),
                    result.correlations.begin());
  for (const Network& network : kNetworks) {
    double sum = network.bias;
    for (const auto& unit : network.hidden) {
      const auto& inputs = result.correlations;
      sum += unit.output_weight *
             logistic(std::inner_product(inputs.begin(), inputs.end(), unit.weights, unit.bias));
    }
    result.score += logistic(sum) / std::size(kNetworks) / kNetworkScale;
  }
  return result;
}

QualityTerms::QualityTerms(const Frames& tiles, const EarReport& report)
    : synchrony(synchrony_of(tiles)) {
  const Spectrum x = shares_of(report.spectrum[kReference]),
                 y = shares_of(report.spectrum[kProcessed]);
  Spectrum differences, relative, steps;
  for (int band = 0; band < kBands; ++band) {
    differences[band] = x[band] - y[band];
    relative[band] = differences[band] / (x[band] + y[band]);
  }
  std::adjacent_difference(differences.begin(), differences.end(), steps.begin());
  loudness = likeness(differences, 2.5);
  normalized = likeness(relative, 25);
  slope = likeness(std::span(steps).subspan(1), 1);
}

Hasqi hasqi_of(const Frames& envelopes, const QualityTerms& terms, Worker& worker) {
  const double cepstral = cepstral_correlations(envelopes, {{1.f}}, {}, "HASQI", worker)[0];
  const double nonlinear = cepstral * cepstral * terms.synchrony;
  const double linear = 0.579 * terms.loudness + 0.421 * terms.slope;
  return {nonlinear * linear, nonlinear,      linear,     cepstral,
          terms.synchrony,    terms.loudness, terms.slope};
}

Haaqi haaqi_of(const Frames& envelopes, const QualityTerms& terms, Worker& worker) {
  static const ModulationFilters filters = haaqi_filters();
  const std::vector<double> each = cepstral_correlations(envelopes, filters, {}, "HAAQI", worker);
  const double cepstral = std::accumulate(each.begin(), each.end(), 0.0) / each.size();
  const double nonlinear = 0.754 * std::pow(cepstral, 3) + 0.246 * terms.synchrony;
  const double linear = 0.329 * terms.loudness + 0.671 * terms.normalized;
  const double score = (0.336 + 0.501 * nonlinear) * nonlinear + (0.001 + 0.161 * linear) * linear;
  return {score, nonlinear, linear, cepstral, terms.synchrony, terms.loudness, terms.normalized};
}

}  // namespace basilar::kates
