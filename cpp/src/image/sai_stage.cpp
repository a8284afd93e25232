#include "image/sai_stage.h"

#include <algorithm>
#include <cstdlib>
#include <numbers>

#include "ops/transpose_kernel.h"
#include "runtime/aligned.h"
#include "runtime/error.h"

namespace basilar {
namespace {

constexpr double kMaxValues = 1 << 27;  // in all channels' images and histories
constexpr double kMaxBlockValues = 1 << 22;
// Samples searched and blended, at some billions a second. An interrupt waits for a block's.
constexpr double kMaxBlockWork = 5e8;

// For new samples, before the history is moved back. More room means fewer moves.
int room_for(int reach) { return std::max(std::clamp(reach, 256, 8192), reach / 8); }

class SaiStage final : public Stage {
 public:
  SaiStage(const SaiJob& job, int planes, int channels)
      : job_(job),
        planes_(planes),
        channels_(channels),
        lanes_(padded(channels)),
        reach_(static_cast<int>(reach_of(job.shape))),
        capacity_(padded(reach_ + room_for(reach_))),
        history_stride_(odd_lines(capacity_ + kLanes)),
        image_stride_(odd_lines(job.shape.lags)),
        history_(static_cast<float*>(std::calloc(history_stride_ * planes * lanes_, sizeof(float))),
                 std::free),
        images_(image_stride_ * planes * lanes_),
        end_(reach_),
        until_frame_(job.shape.hop) {
    if (!history_) throw std::bad_alloc();
  }

  int process(const Block& input, int samples, const StageOutputs& outputs) override {
    return run(input, samples, is_checkpoint_ ? Block{} : outputs.signals[0], nullptr);
  }

  // Either of `output` and `record` may be null.
  int run(const Block& input, int samples, const Block& output, float* record) {
    int frames = 0;
    for (int done = 0; done < samples;) {
      if (end_ == capacity_) forget();
      const int count = std::min({samples - done, until_frame_, capacity_ - end_});
      for (int plane = 0; plane < planes_; ++plane) {
        transpose_({input.data + done * input.stride + plane * input.plane_stride, input.stride,
                    history(plane, 0) + end_, history_stride_, count, channels_, true});
      }
      done += count, end_ += count;
      if ((until_frame_ -= count) > 0) continue;
      until_frame_ = job_.shape.hop;
      make_frame(output.from(frames++).data);
      for (int plane = 0; record && plane < planes_; ++plane) {
        record = std::copy_n(image(plane, 0), channels_ * image_stride_, record);
      }
    }
    return frames;
  }

  std::unique_ptr<Stage> clone() const override {
    auto copy = std::make_unique<SaiStage>(job_, planes_, channels_);
    for (int plane = 0; plane < planes_; ++plane) {
      for (int channel = 0; channel < channels_; ++channel) {
        std::copy_n(latest(plane, channel), reach_, copy->history(plane, channel));
      }
    }
    copy->images_ = images_, copy->heard_ = reach_, copy->until_frame_ = until_frame_;
    copy->is_checkpoint_ = true;
    return copy;
  }

  const float* latest(int plane, int channel) const {
    return history(plane, channel) + end_ - reach_;
  }

 private:
  float* history(int plane, int channel) const {
    return &history_[(plane * lanes_ + channel) * history_stride_];
  }
  float* image(int plane, int channel) {
    return &images_[(plane * lanes_ + channel) * image_stride_];
  }

  void forget() {
    heard_ = std::min(reach_, heard_ + end_ - reach_);
    for (int plane = 0; plane < planes_; ++plane) {
      for (int channel = 0; channel < channels_; ++channel) {
        float* const row = history(plane, channel);
        std::copy(row + end_ - heard_, row + end_, row + reach_ - heard_);
      }
    }
    end_ = reach_;
  }

  void make_frame(float* frame) {
    const int lags = job_.shape.lags;
    for (int plane = 0; plane < planes_; ++plane) {
      for (int first = 0; first < channels_; first += kLanes) {
        for (int channel = first; channel < std::min(first + kLanes, channels_); ++channel) {
          job_.end = history(plane, channel) + end_;
          job_.image = image(plane, channel);
          blend_(job_);
        }
        if (!frame) continue;
        transpose_({image(plane, first), image_stride_, frame + plane * lags * lanes_ + first,
                    lanes_, kLanes, lags, true});
      }
    }
  }

  SaiJob job_;
  int planes_, channels_, lanes_;
  int reach_, capacity_;
  std::ptrdiff_t history_stride_, image_stride_;
  // A long history's silence is never written, so that it takes no time to start.
  std::unique_ptr<float[], decltype(&std::free)> history_;
  AlignedVector<float> images_;
  int heard_ = 0;  // samples of the history, up to reach_
  int end_;
  bool is_checkpoint_ = false;  // then it gives no frames, since no stage takes an image
  int until_frame_;
  void (*blend_)(const SaiJob&) = BASILAR_SELECT(blend_frame);
  void (*transpose_)(const Transposition&) = BASILAR_SELECT(transpose);
};

class SaiDesign final : public Design {
 public:
  SaiDesign(const SaiShape& shape, StageInfo info, const Port& source)
      : shape_(shape), planes_(source.planes()) {
    const double rows = 1.0 * planes_ * padded(info.channels);
    const double values = rows * (shape.lags + 2 * reach_of(shape));
    require(values <= kMaxValues, "an image of this size needs ", std::ceil(values * 4e-6),
            " MB of state, over ", std::floor(kMaxValues * 4e-6), " MB: use fewer lags, triggers ",
            "or channels, or a shorter window");
    const double frame_work = rows * shape.triggers * (1.0 * shape.window + shape.lags + kLanes);
    require(frame_work <= kMaxBlockWork, "one frame of this image would take ",
            std::ceil(frame_work / 1e6), " million steps, over ", kMaxBlockWork / 1e6,
            " million: use fewer lags, triggers or channels, or a shorter window");
    weights_.resize(padded(shape.window));
    for (int i = 0; i < shape.window; ++i) {
      weights_[i] = static_cast<float>(std::sin(std::numbers::pi * (i + 1) / shape.window));
    }

    Port& image = info.ports[0];
    image.unit = source.unit, image.leading = source.leading, image.trials = source.trials;
    image.leading.push_back(shape.lags);
    for (int l = 0; l < shape.lags; ++l) {
      image.lags.push_back((l - (shape.lags - 1 - shape.future_lags)) / info.fs);
    }
    info_ = std::move(info);
    info_.start += shape.hop / info_.fs;
    info_.fs /= shape.hop;
    info_.linear = info_.differentiable = true;
    info_.cost =
        planes_ * (0.1 + (0.03 * shape.triggers * (shape.window + shape.lags) + 0.5 * shape.lags) /
                             shape.hop);
    const auto samples_of = [&](double frames) {
      return static_cast<int>(std::clamp(frames * shape.hop, 1.0, 1e9));
    };
    const double max_frames =
        std::min(kMaxBlockValues / (rows * shape.lags), kMaxBlockWork / frame_work);
    info_.max_block = samples_of(std::max(1.0, std::floor(max_frames)));
    // The caller's frames lie next to each other, so it pays to give a vector of them at a time.
    info_.block = samples_of(std::min(1.0 * kLanes, kMaxBlockValues / (rows * shape.hop)));
    info_.state = planes_ * (shape.lags + reach_of(shape) + room_for(reach_of(shape)));
    // Each chunk copies that state, so it should be no shorter.
    info_.chunk = static_cast<int>(std::min<double>(info_.max_block, 2 * reach_of(shape)));
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    return std::make_unique<SaiStage>(job(), planes_, std::ssize(setup.channels));
  }

  std::unique_ptr<BackwardPass> open_backward(const StageSetup& setup) const override {
    return open_sai_backward(job(), planes_, setup);
  }

  std::int64_t given(std::int64_t samples, bool) const override { return samples / shape_.hop; }

  int max_given(int samples) const override { return (samples + shape_.hop - 1) / shape_.hop; }

 private:
  SaiJob job() const {
    return {shape_, weights_.data(), std::max(0, shape_.window / 2 - 1), nullptr, nullptr};
  }

  SaiShape shape_;
  int planes_;
  AlignedVector<float> weights_;
};

}  // namespace

const float* latest_samples(const Stage& stage, int plane, int channel) {
  return static_cast<const SaiStage&>(stage).latest(plane, channel);
}

int record_images(Stage& stage, const Block& input, int samples, float* images) {
  return static_cast<SaiStage&>(stage).run(input, samples, {}, images);
}

std::unique_ptr<Design> design_sai(const SaiShape& shape, StageInfo info, const Port& source) {
  return std::make_unique<SaiDesign>(shape, std::move(info), source);
}

}  // namespace basilar
