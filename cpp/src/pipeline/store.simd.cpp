#include "ops/transpose_tile.h"
#include "pipeline/store_kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

// One vector of lanes.
struct Lanes {
  const float* from;
  std::ptrdiff_t stride;
  float* rows[kWidth];  // null for none
  bool any = false;

  BASILAR_INLINE Lanes(const StoreJob& job, int first)
      : from(job.from + first), stride(job.from_stride) {
    for (int i = 0; i < kWidth; ++i) {
      const int row = job.rows[first + i];
      rows[i] = row < 0 ? nullptr : job.to + row * job.row_stride;
      any |= row >= 0;
    }
  }

  // Calls put(i, values) for each lane that has a row, with its kWidth samples from `first` on.
  template <class Put>
  BASILAR_INLINE void for_tile(std::ptrdiff_t first, Put put) {
    asm("" : "+m"(rows));  // or GCC would step a pointer of its own for each row, in memory
    Vec tile[kWidth];
    load_transposed(from + first * stride, stride, tile);
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA {
      if (rows[i]) put(i, tile[i]);
    });
  }
};

BASILAR_INLINE void store_singly(const StoreJob& job, int samples) {
  for (int lane = 0; lane < job.lanes; ++lane) {
    if (job.rows[lane] < 0) continue;
    float* row = job.to + job.rows[lane] * job.row_stride;
    for (int n = 0; n < samples; ++n) row[n] = job.from[n * job.from_stride + lane];
  }
}

BASILAR_INLINE int floats_into_line(const float* place) {
  return reinterpret_cast<std::uintptr_t>(place) / sizeof(float) % kLanes;
}

#if defined(__AVX512F__)
// A line is the end of one tile's vector and the start of the next one's.
BASILAR_INLINE void stream_lines(Lanes lanes, int first, int samples, float* held) {
  __m512i sources[kWidth];
  const __m512i later =
      _mm512_setr_epi32(16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31);
  for (int i = 0; i < kWidth; ++i) {
    sources[i] = _mm512_sub_epi32(later, _mm512_set1_epi32(floats_into_line(lanes.rows[i])));
    lanes.rows[i] -= floats_into_line(lanes.rows[i]);
  }
  for (std::ptrdiff_t n = first; n < samples; n += kLanes) {
    asm("" : "+m"(sources));
    lanes.for_tile(n, [&](int i, Vec values) BASILAR_INLINE_LAMBDA {
      float* earlier = held + i * kLanes;
      _mm512_stream_ps(lanes.rows[i] + n,
                       _mm512_permutex2var_ps(load(earlier), sources[i], values));
      store(earlier, values);
    });
  }
}
#else
BASILAR_INLINE void store_past_caches(float* aligned, Vec values) {
#if defined(__AVX2__)
  _mm256_stream_ps(aligned, values);
#elif defined(__x86_64__)
  _mm_stream_ps(aligned, values);
#else
  store(aligned, values);
#endif
}

// A line takes several tiles, so rows are gathered first.
BASILAR_INLINE void stream_lines(Lanes lanes, int first, int samples, float* held) {
  constexpr int kRun = 256;
  alignas(Vec) float staged[kWidth][kLanes + kRun];
  for (; first < samples; first += kRun) {
    const int count = samples - first < kRun ? samples - first : kRun;
    for (int n = 0; n < count; n += kWidth) {
      lanes.for_tile(first + n, [&](int i, Vec values) BASILAR_INLINE_LAMBDA {
        store(staged[i] + kLanes + n, values);
      });
    }
    for (int i = 0; i < kWidth; ++i) {
      if (!lanes.rows[i]) continue;
      for (int n = 0; n < kLanes; n += kWidth) {
        store(staged[i] + n, load(held + i * kLanes + n));
        store(held + i * kLanes + n, load(staged[i] + count + n));
      }
    }
    for (int i = 0; i < kWidth; ++i) {
      if (!lanes.rows[i]) continue;
      const int back = floats_into_line(lanes.rows[i]);
      float* line = lanes.rows[i] + first - back;
      for (int n = 0; n < count; n += kWidth) {
        store_past_caches(line + n, Vec::load_unaligned(staged[i] + kLanes - back + n));
      }
    }
  }
}
#endif

}  // namespace

template <>
void store_rows<kIsa>(const StoreJob& arguments) {
  const StoreJob job = arguments;
  const int samples = job.samples;
  if (samples == 1) return store_singly(job, 1);  // a stream's frame, with no inner loop
  if (samples < kWidth) return store_singly(job, samples);
  for (int first = 0; first < job.lanes; first += kWidth) {
    Lanes lanes(job, first);
    for (int n = 0; lanes.any && n < samples; n += kWidth) {
      const int start = n + kWidth <= samples ? n : samples - kWidth;  // the last may overlap
      lanes.for_tile(start, [&](int i, Vec values) BASILAR_INLINE_LAMBDA {
        values.store_unaligned(lanes.rows[i] + start);
      });
    }
  }
}

template <>
void stream_rows<kIsa>(const StoreJob& job, float* held, bool continues) {
  for (int first = 0; first < job.lanes; first += kWidth, held += kWidth * kLanes) {
    Lanes lanes(job, first);
    if (!lanes.any) continue;
    for (int n = 0; !continues && n < kLanes; n += kWidth) {  // what lies before is not ours
      lanes.for_tile(n, [&](int i, Vec values) BASILAR_INLINE_LAMBDA {
        values.store_unaligned(lanes.rows[i] + n);
        store(held + i * kLanes + n, values);
      });
    }
    stream_lines(lanes, continues ? 0 : kLanes, job.samples, held);
  }
}

}  // namespace basilar
