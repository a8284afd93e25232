#include "basilar/scores.h"

#include <algorithm>
#include <limits>

#include "c/boundary.h"

using namespace basilar;
using namespace basilar::c;

basilar_score_options basilar_default_score_options(double fs) {
  return {.fs = fs,
          .indices = BASILAR_HASPI | BASILAR_HASQI | BASILAR_HAAQI,
          .audiogram_size = 0,
          .audiogram_hz = nullptr,
          .audiogram_db = nullptr,
          .amplified = 0,
          .noise = 1,
          .seed = 0,
          .threads = 0};
}

basilar_status basilar_score(const float* reference, size_t reference_count, const float* processed,
                             size_t processed_count, const basilar_score_options* options,
                             basilar_scores* scores) {
  return guarded([&] {
    constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
    constexpr basilar_quality kNoQuality = {kNone, kNone, kNone, kNone, kNone, kNone, kNone};
    *given(scores, "scores") = {kNone, {}, kNoQuality, kNoQuality};
    std::ranges::fill(scores->haspi_correlations, kNone);

    const basilar_score_options& wanted = *given(options, "options");
    require_within("indices", wanted.indices, 0, BASILAR_HASPI | BASILAR_HASQI | BASILAR_HAAQI);
    SoundPair pair = {samples_at(reference, reference_count),
                      samples_at(processed, processed_count), wanted.fs, wanted.fs};
    if (const std::size_t size = wanted.audiogram_size) {
      require_within("audiogram_size", static_cast<double>(size), 0, 1 << 16);
      const double* hz = given(wanted.audiogram_hz, "audiogram_hz");
      const double* db = given(wanted.audiogram_db, "audiogram_db");
      pair.audiogram = {{hz, hz + size}, {db, db + size}};
    }
    const Scores found = score(pair,
                               {.haspi = (wanted.indices & BASILAR_HASPI) != 0,
                                .hasqi = (wanted.indices & BASILAR_HASQI) != 0,
                                .haaqi = (wanted.indices & BASILAR_HAAQI) != 0,
                                .amplified = wanted.amplified != 0,
                                .noise = wanted.noise != 0,
                                .seed = wanted.seed},
                               {.threads = wanted.threads});

    const auto quality_of = [](const auto& index) {
      const auto& [value, nonlinear, linear, cepstral, synchrony, loudness, shape] = index;
      return basilar_quality{value, nonlinear, linear, cepstral, synchrony, loudness, shape};
    };
    if (found.haspi) {
      scores->haspi = found.haspi->score;
      std::ranges::copy(found.haspi->correlations, scores->haspi_correlations);
    }
    if (found.hasqi) scores->hasqi = quality_of(*found.hasqi);
    if (found.haaqi) scores->haaqi = quality_of(*found.haaqi);
  });
}
