#include "scores/comparison.h"

#include "scores/alignment.h"
#include "scores/cochlea.h"
#include "scores/indices.h"
#include "scores/nalr.h"
#include "scores/preparation.h"

namespace basilar::kates {
namespace {

enum Signal { kEnvelopeX, kEnvelopeY, kMotionX, kMotionY };

// What the processed sound is compared with. HASPI has one, and HASQI and HAAQI share another.
struct Reference {
  Waveform sound;
  Thresholds thresholds;
  FrameRequest request;
  int max_delay = 0;  // the lowest bands have it, so the first group settles it
};

// One thread's memory, and the group of bands that it holds.
class GroupRun {
 public:
  GroupRun(int signals, int samples)
      : samples_(samples),
        rows_(signals, samples),
        scratch_(std::max(kBandLagFloats, kFramingFloats)) {}

  void hear_processed(int group, const Waveform& sound, const Thresholds& thresholds,
                      Worker& worker) {
    group_ = group;
    y_.emplace(sound, thresholds, group, rows_.signal(kEnvelopeY), rows_.signal(kMotionY), worker);
  }

  void hear_reference(Reference& reference, Worker& worker) {
    const Rows motion = reference.request.tiles ? rows_.signal(kMotionX) : Rows{};
    x_.emplace(reference.sound, reference.thresholds, group_, rows_.signal(kEnvelopeX), motion,
               worker);
    if (group_ == 0) reference.max_delay = std::ranges::max(x_->group_delay);
    const auto lags_of = [&](Rows Response::* signal) {
      return band_lags({*x_.*signal, x_->compressed_energy.data()},
                       {*y_.*signal, y_->compressed_energy.data()}, samples_, scratch_.data(),
                       worker);
    };
    envelope_lags_ = lags_of(&Response::envelope);
    if (motion.data) motion_lags_ = lags_of(&Response::motion);
  }

  void frame(const Reference& reference, EarReport& report, Worker& worker) const {
    const bool quality = reference.request.tiles;
    HairCells cells[2] = {};
    for (const int part : {kReference, kProcessed}) {
      const Response& response = part == kReference ? *x_ : *y_;
      cells[part].envelope = response.envelope;
      if (quality) cells[part].motion = response.motion;
      for (int lane = 0; lane < kLanes; ++lane) {
        cells[part].unit_level[lane] =
            static_cast<float>(kLevelOfOnePascal - response.bands[lane].inner_loss);
        cells[part].delays[lane] = reference.max_delay - x_->group_delay[lane];
      }
      if (!quality) continue;
      note(response.bandwidth, report.bandwidth[part]);
      note(response.spectrum, report.spectrum[part]);
    }
    std::ranges::copy(envelope_lags_, cells[kProcessed].envelope_lags);
    std::ranges::copy(motion_lags_, cells[kProcessed].motion_lags);
    note(envelope_lags_, quality ? report.envelope_lags : report.haspi_lags);
    if (quality) {
      note(motion_lags_, report.motion_lags);
      note(cells[kReference].delays, report.band_delays);
    }
    make_frames(cells, samples_, group_, reference.request, scratch_.data(), worker);
  }

 private:
  void note(const auto& lanes, auto& bands) const {
    std::ranges::copy(lanes, bands.begin() + group_ * kLanes);
  }

  int samples_, group_ = 0;
  RowStore rows_;
  Scratch scratch_;
  std::optional<Response> x_, y_;
  std::array<int, kLanes> envelope_lags_ = {}, motion_lags_ = {};
};

class Comparison {
 public:
  Comparison(const SoundPair& pair, const ScoreOptions& options, Worker& worker)
      : thresholds_(thresholds_of(pair.audiogram, pair.ear)) {
    if (options.noise) noise_key_ = Random(options.seed, pair.clip, pair.ear).bits();
    auto [x, y] = align(pair, scores_.report, worker);
    const int samples = static_cast<int>(x.size());
    if (options.hasqi || options.haaqi) {
      FrameRequest request = {{}, &tiles_.emplace(Windows::hasqi(), samples), noise_key_};
      if (options.hasqi) request.envelopes.push_back(&hasqi_.emplace(Windows::hasqi(), samples));
      if (options.haaqi) request.envelopes.push_back(&haaqi_.emplace(Windows::haaqi(), samples));
      references_.push_back(
          {options.amplified ? x : amplify(x.samples(), kRate, thresholds_, Advance::whole_length),
           thresholds_, request});
    }
    if (options.haspi) {
      references_.push_back({std::move(x), {}, {{&haspi_.emplace(Windows::haspi(), samples)}}});
    }
    processed_ = std::move(y);
    apply_middle_ear(processed_);
    for (Reference& reference : references_) apply_middle_ear(reference.sound);
  }

  void run_ears(int threads, const Execution& execution) {
    std::vector<GroupRun> runs;
    for (int i = 0; i < threads; ++i) {
      runs.emplace_back(tiles_ ? 4 : 2, static_cast<int>(processed_.size()));
    }
    for (int first = 0; first < kGroups; first += threads) {
      for (Reference& reference : references_) {
        parallel_for(threads, threads, execution, [&](std::size_t i, Worker& worker) {
          if (&reference == &references_.front()) {
            runs[i].hear_processed(first + static_cast<int>(i), processed_, thresholds_, worker);
          }
          runs[i].hear_reference(reference, worker);
        });
        parallel_for(threads, threads, execution, [&](std::size_t i, Worker& worker) {
          runs[i].frame(reference, scores_.report, worker);
        });
      }
    }
  }

  Scores finish(Worker& worker) {
    if (haspi_) scores_.haspi = haspi_of(*haspi_, noise_key_, worker);
    if (tiles_) {
      const QualityTerms terms(*tiles_, scores_.report);
      if (hasqi_) scores_.hasqi = hasqi_of(*hasqi_, terms, worker);
      if (haaqi_) scores_.haaqi = haaqi_of(*haaqi_, terms, worker);
    }
    return scores_;
  }

 private:
  Thresholds thresholds_;
  std::optional<std::uint64_t> noise_key_;
  std::optional<Frames> haspi_, hasqi_, haaqi_, tiles_;
  std::vector<Reference> references_;
  Waveform processed_;
  Scores scores_ = {};
};

}  // namespace

Scores compare(const SoundPair& pair, const ScoreOptions& options, int threads,
               const Execution& execution) {
  Worker caller(0, &execution.poll, nullptr);
  Comparison comparison(pair, options, caller);
  comparison.run_ears(threads, execution);
  return comparison.finish(caller);
}

}  // namespace basilar::kates
