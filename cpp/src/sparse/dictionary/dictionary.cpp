#include "basilar/dictionary.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ops/constants.h"
#include "ops/samples.h"
#include "runtime/error.h"
#include "sparse/dictionary/tables.h"
#include "sparse/fields.h"

namespace basilar {
namespace {

// A tail under this adds nothing to a float32 sum, and would end in denormals.
constexpr double kNegligibleTail = 1e-9;

void append_gammachirp(const Gammachirp& channel, double fs, int length,
                       std::vector<float>& atoms) {
  require(channel.cf > 0 && channel.cf < fs / 2,
          "a centre frequency must lie between 0 and the Nyquist frequency, ", fs / 2,
          " Hz, not at ", channel.cf, " Hz");
  apply_settings(Gammachirp(channel));

  constexpr double kTurn = 2 * std::numbers::pi;
  const double decay = kTurn * channel.b * (kMinErbHz + kErbPerHz * channel.cf);
  std::vector<double> atom(length), carrier(length);
  for (int n = 0; n < length; ++n) {
    const double t = (n + 1) / fs, log_t = std::log(t);
    atom[n] = (channel.order - 1) * log_t - decay * t;
    carrier[n] = std::cos(kTurn * channel.cf * t + channel.c * log_t);
  }
  const double log_peak = std::ranges::max(atom);
  for (int n = 0; n < length; ++n) atom[n] = std::exp(atom[n] - log_peak) * carrier[n];
  const double norm = std::sqrt(std::inner_product(atom.begin(), atom.end(), atom.begin(), 0.0));
  require(norm > 0, "the atom at ", channel.cf, " Hz vanishes with b = ", channel.b);
  while (std::abs(atom.back()) < kNegligibleTail * norm) atom.pop_back();
  atom.resize(length);
  for (double value : atom) atoms.push_back(static_cast<float>(value / norm));
}

std::vector<float> gammachirps(double fs, std::span<const Gammachirp> channels, int length,
                               int stride) {
  check_sample_rate(fs);
  sparse::check_dictionary_size(std::ssize(channels), length, stride);
  std::vector<float> atoms;
  for (const Gammachirp& channel : channels) append_gammachirp(channel, fs, length, atoms);
  return atoms;
}

}  // namespace

Dictionary::Dictionary(double fs, std::span<const Gammachirp> channels, int length, int stride)
    : Dictionary(fs, gammachirps(fs, channels, length, stride), length, stride) {}

Dictionary::Dictionary(double fs, std::span<const float> atoms, int length, int stride) : fs_(fs) {
  check_sample_rate(fs);
  require(length > 0 && atoms.size() % length == 0, "the atoms must be whole rows of ", length,
          " samples");
  sparse::check_dictionary_size(std::ssize(atoms) / length, length, stride);
  for (std::size_t first = 0; first < atoms.size(); first += length) {
    const double energy = check_samples(atoms.subspan(first, length)).energy;
    require(std::abs(energy - 1) < 1e-3, "atoms must have unit energy, but atom ", first / length,
            " has ", energy);
  }
  tables_ = std::make_shared<const sparse::Tables>(atoms, length, stride);
}

int Dictionary::channels() const { return tables_->atoms().channels; }
int Dictionary::length() const { return tables_->atoms().length; }
int Dictionary::stride() const { return tables_->atoms().stride; }

std::span<const float> Dictionary::atom(int channel) const {
  require_within("the channel", channel, 0, channels() - 1);
  const sparse::AtomsView& atoms = tables_->atoms();
  return {atoms.rows + channel * atoms.pitch, static_cast<std::size_t>(atoms.length)};
}

double Dictionary::largest_stable_step(const Execution& execution) const {
  return 2 / tables_->largest_eigenvalue(execution);
}

}  // namespace basilar
