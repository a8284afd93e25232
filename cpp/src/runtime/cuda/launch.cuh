// A kernel is the struct of its arguments. A launch calls run(kernel, warp) for each of its tasks.
#pragma once

#include "runtime/cuda/stream.h"
#include "runtime/cuda/warp.cuh"

extern __shared__ float4 basilar_shared_memory[];

namespace basilar::cuda {

inline constexpr int kBlockWarps = 4;

template <class Space, int ResidentBlocks, class Kernel>
__global__ void __launch_bounds__(kBlockWarps* kWarp, ResidentBlocks)
    run_tasks(const Kernel kernel, std::int64_t tasks) {
  const int warp = threadIdx.x / kWarp, lane = threadIdx.x % kWarp;
  const std::int64_t task = std::int64_t{blockIdx.x} * kBlockWarps + warp;
  Space& space = reinterpret_cast<Space*>(basilar_shared_memory)[warp];
  if (task < tasks) run(kernel, BasicWarp<Space>{task, lane, space});
}

// A multiprocessor must hold `ResidentBlocks` at once, which limits a thread's registers.
template <class Space, int ResidentBlocks, class Kernel>
void launch_warps(const Stream& stream, std::int64_t tasks, const Kernel& kernel) {
  if (tasks == 0) return;
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(divide_up(tasks, kBlockWarps)));
  config.blockDim = dim3(kBlockWarps * kWarp);
  config.dynamicSmemBytes = kBlockWarps * sizeof(Space);
  config.stream = stream.handle();
  check(cudaLaunchKernelEx(&config, run_tasks<Space, ResidentBlocks, Kernel>, kernel, tasks),
        "launch a kernel");
}

}  // namespace basilar::cuda
