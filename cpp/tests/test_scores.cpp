// The indices give the same numbers to C as to C++, and refuse alike.
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "basilar/c_api.h"
#include "basilar/scores.h"
#include "support.h"

int main() {
  const std::vector<float> both = noise(32000);
  std::vector<float> clean(16000), noisy(16000);
  for (std::size_t n = 0; n < clean.size(); ++n) {
    clean[n] = both[n] * std::sin(0.001f * n);
    noisy[n] = clean[n] + 0.2f * both[16000 + n];
  }
  const basilar::Audiogram audiogram = {{500, 4000}, {20, 50}};
  const std::vector<float> aided = basilar::nalr(noisy, 16000, audiogram);
  const basilar::Scores expected =
      basilar::score({clean, aided, 16000, 16000, audiogram}, {.seed = 3});
  CHECK(expected.hasqi->score > 0.05 && expected.hasqi->score < 0.95);

  basilar_score_options options = basilar_default_score_options(16000);
  options.audiogram_size = 2;
  options.audiogram_hz = audiogram.hz.data();
  options.audiogram_db = audiogram.db.data();
  options.seed = 3;
  basilar_scores scores;
  const auto run = [&](std::size_t count) {
    return basilar_score(clean.data(), count, aided.data(), aided.size(), &options, &scores);
  };
  const auto says = [](std::string_view cause) {
    return std::string_view(basilar_last_error()).find(cause) != std::string_view::npos;
  };
  CHECK(run(clean.size()) == BASILAR_OK);
  CHECK(scores.haspi == expected.haspi->score);
  CHECK(scores.haspi_correlations[9] == expected.haspi->correlations[9]);
  CHECK(scores.hasqi.score == expected.hasqi->score && scores.hasqi.shape == expected.hasqi->slope);
  CHECK(scores.haaqi.score == expected.haaqi->score);
  CHECK(scores.haaqi.shape == expected.haaqi->normalized);

  options.indices = BASILAR_HAAQI;
  CHECK(run(clean.size()) == BASILAR_OK && scores.haaqi.score == expected.haaqi->score);
  CHECK(std::isnan(scores.haspi) && std::isnan(scores.hasqi.score));
  CHECK(run(100) == BASILAR_INVALID_ARGUMENT && says("too short") &&
        std::isnan(scores.haaqi.score));
  options.audiogram_db = nullptr;
  CHECK(run(clean.size()) == BASILAR_INVALID_ARGUMENT && says("audiogram_db is NULL"));

  try {
    basilar::score({clean, aided, 44100, 48000});
    CHECK(false);
  } catch (const std::invalid_argument& error) {
    CHECK(std::string_view(error.what()).find("drift apart") != std::string_view::npos);
  }
}
