// The inner loops of Kates's ear model and its indices. python/basilar/reference/kates.py has the
// same steps in plain form, and docs/equations/kates.md has their equations.
//
// The 32 bands run as groups of kLanes. Buffers are aligned and [time][kLanes] unless they say
// otherwise. Whole signals are kept as rows instead, so that each band can be read with its own
// lag.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ops/fourier_kernel.h"

namespace basilar::kates {

inline constexpr int kRate = 24000;  // Hz
inline constexpr int kBands = 32, kGroups = kBands / kLanes;
inline constexpr int kCepstra = 5;
inline constexpr float kTiny = 1e-30f;
inline constexpr float kAudible = 2.5f;  // dB SL

inline constexpr int kMaxBandLag = 2400;
inline constexpr int kTileSamples = 384, kMaxTileLag = 24;

// Kernels take time in blocks of this size, and may read and write to the end of the last one.
inline constexpr int kBlock = 64;

// One group's signal, as [band][time], with zeros before and after each row.
struct Rows {
  float* data;
  std::ptrdiff_t stride;
};

// The ear: ear.simd.cpp

// (taps[0] + taps[1] z⁻¹ + taps[2] z⁻²) / (1 - pole z⁻¹)⁴, as [real, imaginary].
struct alignas(64) Gammatones {
  float pole[2][kLanes];
  float taps[3][2][kLanes];
};

// log2(gain) = intercept + slope clamp(log2(power), knee, ceiling), smoothed by a low-pass.
struct alignas(64) Compression {
  float intercept[kLanes], slope[kLanes], knee[kLanes];
  float ceiling, feedforward, feedback;
};

// `sound` has kBlock zeros before it and 2 kBlock after. Leaves the smoothed gain in `gain`, in an
// order that only analyze knows, and adds the control envelope's energy to `energy`.
template <Isa>
void control(const Gammatones& filters, const Compression& compression, const float* sound,
             int samples, const Rows& gain, double* energy);

// Replaces the gain in `envelope`. `motion` may have no data. Adds the envelope's energy before and
// after compression to the last two.
template <Isa>
void analyze(const Gammatones& filters, const float* sound, int samples, const Rows& envelope,
             const Rows& motion, double* energy, double* compressed_energy);

// Output n of a band is zero before its delay, and then comes from sample n - delay + lag.
struct alignas(64) HairCells {
  float unit_level[kLanes];  // dB SL of 1 Pa
  float voltages[2][kLanes];
  int delays[kLanes], envelope_lags[kLanes], motion_lags[kLanes];
  Rows envelope, motion;
};

// Gives `count` samples of the envelope in dB SL and, if the cells have one, of the motion.
template <Isa>
void adapt(HairCells& cells, int first, int count, float* envelope, float* motion);

// Filters that prepare a sound: filters.simd.cpp

// The energy of the outputs of four biquads, each (b0, b1, b2, a1, a2), for kLanes stretches of
// `length` samples from `sound` on. Each starts `lead` samples early. Both are multiples of kLanes.
template <Isa>
[[gnu::visibility("hidden")]] double filtered_energy(const float (&sections)[4][5],
                                                     const float* sound, std::ptrdiff_t length,
                                                     int lead);

// output[n] += the sum of taps[j] input[n + j]. Neither need be aligned; `count` is whole blocks.
template <Isa>
[[gnu::visibility("hidden")]] void correlate(const float* input, const float* taps, int tap_count,
                                             float* output, std::ptrdiff_t count);

// Correlation over long lags: correlation.simd.cpp

struct BandPair {
  Rows x, y;
  const float *x_scale, *y_scale;  // to like energies, since the two share a transform
  int samples;
};

// Adds the cross-spectrum of the block of x from `first` on, which has size - 2 kMaxBandLag
// samples, to `sums`: size / 2 + 1 points. After the last block, `points` holds the correlation at
// lag n - kMaxBandLag in its real part n.
template <Isa>
void correlate_bands(const FourierView& fourier, const BandPair& pair, int first, float* points,
                     float* sums);

// Takes x[16 n + lane] and y[16 n + lane] as the real and imaginary parts of point n. Leaves their
// circular correlation at lag 16 n + lane in its real part.
template <Isa>
void correlate_sounds(const FourierView& fourier, float* points);

// What the indices measure: measures.simd.cpp

// `length` is a multiple of 4.
template <Isa>
[[gnu::visibility("hidden")]] void smooth(const float* signal, const float* window, int length,
                                          float scale, float* frame);

// Standard normal numbers; `count` is a multiple of 2 kLanes.
template <Isa>
[[gnu::visibility("hidden")]] void draw_normals(std::uint64_t key, float* values, int count);

struct Tile {
  const float *x, *y;
  const float* window;
  const float* inverse_overlap;  // 1 / the window's autocorrelation, from lag 0
  int length;
  float noise;  // its SD
  std::uint64_t key;
};

// The correlation is meaningful only where the level is over kAudible.
template <Isa>
void compare_tile(const Tile& tile, float* level, float* correlation);

// From levels in dB, as [group][frames][kLanes], to rows of `frames`, which is a multiple of
// kLanes: the cepstra by `basis`, [kCepstra][kBands], and then the mean amplitude.
template <Isa>
[[gnu::visibility("hidden")]] void project_frames(const float* levels, std::ptrdiff_t frames,
                                                  const float* basis, float* rows);

struct Moments {
  double x[kLanes], y[kLanes], xx[kLanes], yy[kLanes], xy[kLanes];
};

// Lane `lane` of `spectra` is that of x + iy. Filters it by the real responses in the lanes of
// `filters`, and adds the moments of `count` outputs from `first` on. `points` is scratch.
template <Isa>
void add_filtered_moments(const FourierView& fourier, const float* spectra, int lane,
                          const float* filters, int first, int count, float* points,
                          Moments& moments);

}  // namespace basilar::kates
