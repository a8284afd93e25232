// The GPUs, their errors, and where a call's data lie: part of the library basilar::cuda.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "basilar/export.h"

BASILAR_PUBLIC_BEGIN
namespace basilar::cuda {

// There is no usable GPU, or a CUDA call failed.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : Error {
  using Error::Error;
};

struct Device {
  std::string name;
  int major;  // compute capability
  int minor;
  std::int64_t bytes;
};

// Throws an Error that says why if there are none.
std::vector<Device> devices();
int current_device();

// The CUDA version and the architectures that the kernels were compiled for.
std::string build_description();

enum class Memory { host, device };

struct Placement {
  Memory memory = Memory::host;  // where the call's arrays are, both in and out
  void* stream = nullptr;        // a cudaStream_t
  std::int64_t most_bytes = 0;   // of working memory; if 0, what is free decides
};

}  // namespace basilar::cuda
BASILAR_PUBLIC_END
