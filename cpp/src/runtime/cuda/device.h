// CUDA's errors, and the choice of a GPU.
#pragma once

#include <cuda_runtime.h>

#include <optional>

#include "basilar/cuda_device.h"

namespace basilar::cuda {

// Throws an Error that says "could not <action>", and why.
void check(cudaError_t status, const char* action);

// Makes a GPU the thread's current one while it lives.
class CurrentDevice {
 public:
  explicit CurrentDevice(int device);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  std::optional<void*> context_before_;  // if another GPU was current
};

}  // namespace basilar::cuda
