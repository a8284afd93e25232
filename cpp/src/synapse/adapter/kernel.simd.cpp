#include "synapse/adapter/filter.simd.h"

namespace basilar {

template <>
void run_adapter<kIsa>(const AdapterJob& given) {
  const AdapterJob job = given;  // a copy that no store can alias
  in_vector_groups<4>(job.channels, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
    AdapterVector filters[vectors];
    const auto each = [&](auto body) BASILAR_INLINE_LAMBDA {
      unrolled<vectors>([&](auto i)
                            BASILAR_INLINE_LAMBDA { body(filters[i], first + i * kWidth); });
    };
    each([&](auto& filter, int lane) BASILAR_INLINE_LAMBDA { filter.read(job.lanes, lane); });
    for (int n = 0; n < job.samples; ++n) {
      each([&](auto& filter, int lane) BASILAR_INLINE_LAMBDA {
        const Vec motion = load(job.from.data + n * job.from.stride + lane);
        store(job.to.data + n * job.to.stride + lane, filter.gain * filter.high_pass(motion));
      });
    }
    each([&](auto& filter, int lane) BASILAR_INLINE_LAMBDA { filter.write(job.lanes, lane); });
  });
}

}  // namespace basilar
