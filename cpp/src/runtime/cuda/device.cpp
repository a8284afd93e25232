#include "runtime/cuda/device.h"

#include <dlfcn.h>

#include "runtime/error.h"

// The tests' emulator defines this. Linking to the driver would stop a start without one.
#ifndef BASILAR_DRIVER_FUNCTION
#define BASILAR_DRIVER_FUNCTION(name) dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name)
#endif

namespace basilar::cuda {
namespace {

const char* advice(cudaError_t status) {
  switch (status) {
    case cudaErrorInsufficientDriver:
      return "; there is no NVIDIA driver, or it is older than the CUDA that built basilar";
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
      return "; the NVIDIA driver is older than the CUDA that built basilar: update it, or rebuild "
             "with an nvcc no newer than the CUDA version that nvidia-smi shows";
    case cudaErrorInitializationError:
      return "; CUDA does not survive a fork, so start worker processes with \"spawn\"";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorJitCompilerNotFound:
      return "; rebuild basilar with CUDAARCHS set to this GPU's compute capability";
    default:
      return "";
  }
}

int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  return count;
}

// Null if this thread has not used a GPU. The runtime has no call for this, or for the next.
void* current_context() {
  static const auto get =
      reinterpret_cast<int (*)(void**)>(BASILAR_DRIVER_FUNCTION(cuCtxGetCurrent));
  void* context = nullptr;
  get(&context);
  return context;
}

void set_context(void* context) {
  static const auto set =
      reinterpret_cast<int (*)(void*)>(BASILAR_DRIVER_FUNCTION(cuCtxSetCurrent));
  set(context);
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next call could report it again
  const std::string message = concat("CUDA could not ", action, ": ", cudaGetErrorString(status),
                                     " (error ", static_cast<int>(status), ")", advice(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

std::vector<Device> devices() {
  std::vector<Device> found;
  for (int device = 0, count = device_count(); device < count; ++device) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, device), "describe a GPU");
    found.push_back({properties.name, properties.major, properties.minor,
                     static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  return found;
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find a GPU");
  // With no context, the runtime may still name the GPU of an earlier call.
  return device != 0 && current_context() ? device : 0;
}

std::string build_description() {
  return concat("CUDA ", CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10, " for ",
                BASILAR_CUDA_ARCHITECTURES);
}

CurrentDevice::CurrentDevice(int device) {
  const int count = device_count();
  if (device < 0 || device >= count) {
    throw Error(concat("there is no GPU cuda:", device, "; CUDA finds ", count));
  }
  if (device != current_device()) context_before_ = current_context();
  check(cudaSetDevice(device), "select the GPU");
}

// cudaSetDevice would open GPU 0 in a program that never uses it, and take hundreds of MB there.
CurrentDevice::~CurrentDevice() {
  if (context_before_) set_context(*context_before_);
}

}  // namespace basilar::cuda
