#include "scores/preparation.h"

#include <cmath>
#include <utility>

#include "ops/samples.h"
#include "runtime/error.h"
#include "scores/alignment.h"
#include "scores/biquads.h"
#include "scores/design.h"
#include "scores/resample.h"

namespace basilar {

bool rates_round_alike(double reference_fs, double processed_fs) {
  check_sample_rate(reference_fs);
  check_sample_rate(processed_fs);
  return reference_fs * kates::rounded_khz(processed_fs) ==
         processed_fs * kates::rounded_khz(reference_fs);
}

namespace kates {
namespace {

constexpr int kMinSamples = kRate / 4;
constexpr double kMaxLevel = 130;  // dB SPL, to the nearest dB, as for the other nonlinear ears

void check_sound(std::span<const float> sound, double fs) {
  check_sound_rate(fs);
  require_within("the sample rate (Hz)", fs, 1000, 1e6);
  require(!sound.empty(), "it has no samples");
  const double level = level_of_power(check_samples(sound).energy / sound.size());
  require(std::round(level) <= kMaxLevel, "it is at ", std::round(level), " dB SPL, over the ",
          kMaxLevel,
          " that the ear model takes. Samples are pascals, so an RMS of 1 is 94 dB SPL; ",
          "scale both sounds by one gain, as level= and --level do");
}

}  // namespace

void check_pair(const SoundPair& pair) {
  in_context("the reference", [&] { check_sound(pair.reference, pair.reference_fs); });
  in_context("the processed sound", [&] { check_sound(pair.processed, pair.processed_fs); });
  require(rates_round_alike(pair.reference_fs, pair.processed_fs), "sounds at ", pair.reference_fs,
          " and ", pair.processed_fs, " Hz would drift apart, since the indices round each rate ",
          "to whole kHz; resample the processed sound to the reference's rate");
}

AlignedPair align(const SoundPair& pair, EarReport& report, Worker& worker) {
  const Waveform whole_x = resample(pair.reference, pair.reference_fs);
  worker.checkpoint();
  const Waveform whole_y = resample(pair.processed, pair.processed_fs);
  worker.checkpoint();
  const int length = static_cast<int>(std::min(whole_x.size(), whole_y.size()));
  require(length >= kMinSamples, whole_x.size() == length ? "the reference" : "the processed sound",
          " is too short: it lasts ", 1000 * length / kRate, " ms, and the indices need 250");
  const auto x = whole_x.samples().first(length), y = whole_y.samples().first(length);

  const float peak = BASILAR_SELECT(measure_samples)(x.data(), length).peak;
  require(peak > 0, "the reference is silent",
          whole_x.size() > length ? " for as long as the processed sound lasts" : "");
  const auto sounds = [peak](float value) { return std::abs(value) > 0.001 * peak; };
  const int first = static_cast<int>(std::ranges::find_if(x, sounds) - x.begin());
  const int end = static_cast<int>(x.rend() - std::find_if(x.rbegin(), x.rend(), sounds));
  require(end - first >= kMinSamples,
          "the reference is too short: without its silent ends it lasts ",
          1000 * (end - first) / kRate, " ms, and the indices need 250");
  report.first_sample = first;
  report.last_sample = end - 1;
  report.delay = bulk_delay(x, y);

  const int shift = report.delay - 2 * kRate / 1000;  // y is left 2 ms late
  AlignedPair aligned = {Waveform(x.subspan(first, end - first)), Waveform(end - first)};
  const int from = std::max(first, -shift), to = std::min(end, length - shift);
  if (from < to) std::copy_n(&y[from + shift], to - from, aligned.processed.data() + from - first);
  return aligned;
}

void apply_middle_ear(Waveform& sound) {
  const Biquad low = first_order_low_pass(5000.0 / kRate),
               high = second_order_high_pass(350.0 / kRate);
  double input = 0, middle[2] = {}, output[2] = {};  // the latest first
  for (float& sample : sound.samples()) {
    const double low_passed = low.b0 * sample + low.b1 * input - low.a1 * middle[0];
    const double high_passed = high.b0 * low_passed + high.b1 * middle[0] + high.b2 * middle[1] -
                               high.a2 * output[1] - high.a1 * output[0];
    input = std::exchange(sample, static_cast<float>(high_passed));
    middle[1] = std::exchange(middle[0], low_passed);
    output[1] = std::exchange(output[0], high_passed);
  }
}

}  // namespace kates
}  // namespace basilar
