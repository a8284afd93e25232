// The three indices, from the frames of the ear's output.
#pragma once

#include "basilar/scores.h"
#include "scores/frames.h"

namespace basilar::kates {

Haspi haspi_of(const Frames& envelopes, std::optional<std::uint64_t> dither_key, Worker& worker);

// What HASQI and HAAQI share: fine structure, and three likenesses of the long-term spectra.
struct QualityTerms {
  QualityTerms(const Frames& tiles, const EarReport& report);

  double synchrony, loudness, normalized, slope;
};

Hasqi hasqi_of(const Frames& envelopes, const QualityTerms& terms, Worker& worker);
Haaqi haaqi_of(const Frames& envelopes, const QualityTerms& terms, Worker& worker);

}  // namespace basilar::kates
