// The gradient of the image, with each trigger held at its place.
#include <algorithm>

#include "image/sai_stage.h"
#include "ops/transpose_kernel.h"
#include "runtime/aligned.h"

namespace basilar {
namespace {

// As in the stage, time runs along rows. A row holds the samples before the chunk that its frames
// can read, and then the chunk's own. The channels take turns, kLanes at a time, to stay in the
// cache.
class SaiBackward final : public BackwardPass {
 public:
  SaiBackward(const SaiJob& job, int planes, int channels, int max_samples)
      : job_(job),
        planes_(planes),
        channels_(channels),
        lanes_(padded(channels)),
        reach_(static_cast<int>(reach_of(job.shape))),
        row_stride_(odd_lines(reach_ + max_samples + kLanes)),
        image_stride_(odd_lines(job.shape.lags)),
        before_(std::size_t{1} * planes * channels * reach_),
        grad_before_(before_.size()),
        grad_images_(image_stride_ * planes * channels),
        images_(grad_images_.size() * (max_samples / job.shape.hop + 1)),
        rows_(row_stride_ * kLanes),
        grad_rows_(rows_.size()),
        grad_frame_(image_stride_ * kLanes),
        grad_tile_(max_samples * kLanes) {}

  int recompute(Stage& checkpoint, const Block& input, int samples, const StageOutputs&) override {
    for (int row = 0; row < planes_ * channels_; ++row) {
      std::copy_n(latest_samples(checkpoint, row / channels_, row % channels_), reach_,
                  &before_[std::ptrdiff_t{row} * reach_]);
    }
    return record_images(checkpoint, input, samples, images_.data());
  }

  void backward(const Chunk& chunk) override {
    for (int plane = 0; plane < planes_ && chunk.samples > 0; ++plane) {
      for (int first = 0; first < channels_; first += kLanes) backward(chunk, plane, first);
    }
  }

 private:
  void backward(const Chunk& chunk, int plane, int first) {
    const int count = std::min(kLanes, channels_ - first), lags = job_.shape.lags;
    const std::ptrdiff_t first_row = plane * channels_ + first;
    for (int i = 0; i < count; ++i) {
      std::copy_n(&before_[(first_row + i) * reach_], reach_, &rows_[i * row_stride_]);
      float* const later = std::fill_n(&grad_rows_[i * row_stride_], chunk.samples, 0.f);
      std::copy_n(&grad_before_[(first_row + i) * reach_], reach_, later);
    }
    transpose_({chunk.input.from(0, plane).data + first, chunk.input.stride, &rows_[reach_],
                row_stride_, chunk.samples, count, true});

    for (int frame = chunk.given - 1; frame >= 0; --frame) {
      transpose_({chunk.grad_outputs.signals[0].from(frame, plane * lags).data + first, lanes_,
                  grad_frame_.data(), image_stride_, lags, count, true});
      float* const images = &images_[frame * grad_images_.size() + first_row * image_stride_];
      const std::int64_t end =
          reach_ + (chunk.first_output + frame + 1) * job_.shape.hop - chunk.first_input;
      for (int i = 0; i < count; ++i) {
        job_.end = &rows_[i * row_stride_ + end], job_.image = images + i * image_stride_;
        blend_backward_(
            job_, {&grad_frame_[i * image_stride_], &grad_images_[(first_row + i) * image_stride_],
                   &grad_rows_[i * row_stride_ + end]});
      }
    }

    for (int i = 0; i < count; ++i) {
      std::copy_n(&grad_rows_[i * row_stride_], reach_, &grad_before_[(first_row + i) * reach_]);
    }
    transpose_(
        {&grad_rows_[reach_], row_stride_, grad_tile_.data(), kLanes, count, chunk.samples, true});
    for (int n = 0; n < chunk.samples; ++n) {
      float* const grad = chunk.grad_input.from(n, plane).data + first;
      std::transform(grad, grad + count, &grad_tile_[n * kLanes], grad, std::plus{});
    }
  }

  SaiJob job_;
  const int planes_, channels_, lanes_, reach_;
  const std::ptrdiff_t row_stride_, image_stride_;
  AlignedVector<float> before_, grad_before_, grad_images_, images_;  // of every channel
  AlignedVector<float> rows_, grad_rows_, grad_frame_, grad_tile_;
  void (*blend_backward_)(const SaiJob&,
                          const SaiGradients&) = BASILAR_SELECT(blend_frame_backward);
  void (*transpose_)(const Transposition&) = BASILAR_SELECT(transpose);
};

}  // namespace

std::unique_ptr<BackwardPass> open_sai_backward(const SaiJob& job, int planes,
                                                const StageSetup& setup) {
  return std::make_unique<SaiBackward>(job, planes, std::ssize(setup.channels), setup.max_samples);
}

}  // namespace basilar
