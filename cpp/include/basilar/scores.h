// Indices that compare a processed sound with a clean one: HASPI version 2 for intelligibility,
// HASQI version 2 for the quality of speech and HAAQI for that of music (Kates and Arehart 2021,
// 2014 and 2016). Also the NAL-R prescription, and the similarity of two neurograms.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "basilar/audiogram.h"
#include "basilar/export.h"
#include "basilar/runtime.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

// What reaches one ear, in pascals. Nothing is normalised: the reference is at the level of unaided
// listening, and the processed sound includes the aid's gain. For the better ear, score a pair for
// each ear and take the larger score.
struct SoundPair {
  std::span<const float> reference, processed;
  // The indices round a rate to whole kHz, so two rates must round alike: 16 and 48 kHz do, and
  // 44.1 and 48 kHz do not.
  double reference_fs = 0, processed_fs = 0;
  Audiogram audiogram = {};  // empty for normal hearing
  int ear = 0;               // the audiogram's left (0) or right (1)
  std::uint64_t clip = 0;    // keys the noise, with the seed and the ear
  std::string name = {};     // starts the message if this pair is refused
};

struct ScoreOptions {
  bool haspi = true, hasqi = true, haaqi = true;
  // HASQI and HAAQI give the reference NAL-R's gain, unless it has been amplified already.
  bool amplified = false;
  bool noise = true;  // the ear's own, which is part of the definitions
  std::uint64_t seed = 0;
};

struct Haspi {
  double score;
  // The correlations of the envelopes' cepstra in ten bands of modulation, from slow to fast.
  std::array<double, 10> correlations;
};

struct Hasqi {
  double score, nonlinear, linear, cepstral_correlation, synchrony, loudness, slope;
};

struct Haaqi {
  double score, nonlinear, linear, cepstral_correlation, synchrony, loudness, normalized;
};

// What the ear model found on the way. Times are in samples at 24 kHz.
struct EarReport {
  template <class T>
  using Bands = std::array<T, 32>;

  int delay;                      // of the processed sound
  int first_sample, last_sample;  // of the reference, without its silent ends
  Bands<int> haspi_lags;          // of the processed sound's envelopes, with HASPI

  // With HASQI or HAAQI. Pairs are (reference, processed).
  std::array<Bands<double>, 2> bandwidth;  // relative to a normal ear's at low levels
  std::array<Bands<double>, 2> spectrum;   // dB SL
  Bands<int> envelope_lags, motion_lags, band_delays;
};

struct Scores {
  std::optional<Haspi> haspi;
  std::optional<Hasqi> hasqi;
  std::optional<Haaqi> haaqi;
  EarReport report;
};

// Under this many seconds of sound, even unrelated noise can get a high HASPI.
inline constexpr double kMinReliableHaspiSeconds = 1;

// The indices that are asked for share their work. Refuses a reference that is silent, inaudible or
// under 0.25 s, and a sound over 130 dB SPL. Throws std::bad_alloc beforehand if memory is short.
Scores score(const SoundPair& pair, const ScoreOptions& options = {},
             const Execution& execution = {});
std::vector<Scores> score(std::span<const SoundPair> pairs, const ScoreOptions& options = {},
                          const Execution& execution = {});

// Whether one pair may hold sounds at these two rates.
bool rates_round_alike(double reference_fs, double processed_fs);

// The sound with the gain that NAL-R prescribes (Byrne and Dillon 1986), and without delay.
std::vector<float> nalr(std::span<const float> sound, double fs, const Audiogram& audiogram,
                        int ear = 0);

struct NsimOptions {
  std::optional<double> intensity_range = {};  // L; by default the reference's largest value
  double c1 = 0.01 * 0.01;                     // in units of L²
  double c2 = 0.03 * 0.03 / 2;
  bool flat_window = false;  // in place of a Gaussian with an SD of 0.5
};

// The neurogram similarity index (Hines and Harte 2012) of two arrays of (channels, time).
double nsim(std::span<const double> reference, std::span<const double> degraded,
            std::size_t channels, const NsimOptions& options = {});

}  // namespace basilar
BASILAR_PUBLIC_END
