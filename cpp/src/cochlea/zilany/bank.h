#pragma once

#include <span>

#include "cochlea/zilany/channel.h"
#include "runtime/aligned.h"

namespace basilar {

// The state of some channels, from behind the middle ear to the hair cell's potential.
class ZilanyBank {
 public:
  ZilanyBank(std::span<const ZilanyChannel> channels, double fs);
  ZilanyBank(const ZilanyBank& other);

  // At most kZilanyTile samples. `input` has one element for all channels, or one for each kLanes
  // of them. Its last sample is moved to row 0, ready for the next call.
  void process(std::span<ZilanyInput> input, int samples, Block ihc, Block bm,
               void* tape = nullptr);

  // The job of the next samples, but for its input. It moves the time on.
  ZilanyJob next_job(int samples, Block ihc, Block bm, void* tape);

  std::span<ZilanyLanes> lanes() { return lanes_; }

 private:
  void place_rings();

  LowPass outer_cell_, inner_cell_;
  int channels_;
  AlignedVector<ZilanyLanes> lanes_;
  AlignedVector<float> rings_;
  std::uint32_t time_ = 0;
  void (*run_)(const ZilanyJob&) = BASILAR_SELECT(run_zilany);
};

}  // namespace basilar
