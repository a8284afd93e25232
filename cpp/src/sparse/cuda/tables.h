// A dictionary in device memory, in the layouts of layout.h.
#pragma once

#include "basilar/dictionary.h"
#include "runtime/cuda/stream.h"
#include "sparse/cuda/layout.h"

namespace basilar::cuda {

class DeviceAtoms {
 public:
  DeviceAtoms(const Stream& stream, const Dictionary& dictionary);
  Atoms view() const { return {rows_, lengths_, length_}; }

 private:
  Buffer<float> rows_;
  Buffer<int> lengths_;
  int length_;
};

struct DeviceFilters {
  Buffer<Quad> weights;
  Buffer<Filter> filters;
  int sources;

  FilterBank view() const { return {weights, filters, sources}; }
};

class Tables {
 public:
  // The stream must outlive the tables.
  Tables(const Stream& stream, int index, const Dictionary& source, const Execution& execution);

  const int device;
  const Dictionary dictionary;
  const int groups;
  const DeviceAtoms atoms;
  const DeviceFilters projection;
  const DeviceFilters inhibition;
};

}  // namespace basilar::cuda
