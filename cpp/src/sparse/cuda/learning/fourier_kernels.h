// The kernels that apply G - I to dense neurons by overlap-save.
//
// A warp holds one channel's transform in its registers. The filters are real, so each complex
// transform carries a pair of segments. Frequencies stay in the order in which they come out.
#pragma once

#include "sparse/cuda/learning/kernels.h"

namespace basilar::cuda {

inline constexpr int kPoints = 1024;
inline constexpr int kSegmentQuads = kPoints / kQuadFrames;
// A spectrum is stored as quads of two complex numbers, a row of them for each load of a warp.
inline constexpr int kSpectrumRows = kPoints / 2 / kWarp;
inline constexpr int kSpectrumQuads = kSpectrumRows * kWarp;

struct alignas(8) Complex {
  float re, im;
};

// At span + n, exp(-iπ n / span), for each power of two under kPoints and each n under it. At 0, 1.
using Twiddles = Span<const Complex>;

// How the quads of a clip that may fire are cut up.
struct Segments {
  int first_quad;  // from the start of the clip's first segment
  int quads;
  int margin;  // quads on each side that only serve as input

  __host__ __device__ int hop() const { return kSegmentQuads - 2 * margin; }
  __host__ __device__ int pairs() const { return divide_up(quads, 2 * hop()); }
};

// A task for each spectrum.
struct TransformFilters {
  Twiddles twiddles;
  FilterBank inhibition;
  Span<Quad> spectra;  // [source][channel]
};

// A task for each spectrum, to the frequencies or back.
template <bool Inverse>
struct TransformNeurons {
  Twiddles twiddles;
  Clips clips;
  Segments segments;
  Span<Quad> neurons;
  Span<Quad> spectra;  // [clip][pair][channel]
};

// A task for each row of kBlock pairs by kBlock channels. Sums filter times input over the sources.
struct MixSpectra {
  static constexpr int kBlock = 4;
  int channels;
  int pairs;  // of all clips
  Span<const Quad> filters;
  Span<const Quad> inputs;
  Span<Quad> outputs;

  std::int64_t tasks() const {
    return std::int64_t{kSpectrumRows} * divide_up(pairs, kBlock) * divide_up(channels, kBlock);
  }
};

}  // namespace basilar::cuda
