// Runs a schedule over the excerpts that are in the GPU's memory together.
#pragma once

#include <span>

#include "basilar/cuda.h"
#include "sparse/cuda/splitting.h"
#include "sparse/cuda/tables.h"

namespace basilar::cuda {

// The host waits for the GPU this often, so that an interrupt finds little work queued.
inline constexpr int kIterationsAhead = 16;

class Sounds;

struct Job {
  Excerpt excerpt;
  const float* samples;  // the excerpt's
  ClipSummary* summary;  // of the whole clip; the kept segments are added to it
  std::string context;   // to put before the message of a refusal
};

struct Solver {
  Solver(const DeviceDictionary& dictionary, const EncodeOptions& options, const Placement& where,
         const Execution& how);

  std::int64_t usable_bytes(const Stream& stream) const;
  // What a segment takes beside its neurons and spikes.
  std::int64_t other_bytes_per_segment() const;

  // For the memory that is free now. Excerpts of over `host_samples` are not wanted.
  Splitter splitter(const Stream& stream, std::int64_t host_samples) const;

  void solve(const Stream& stream, std::span<const Job> jobs, const SpikeSink& sink) const;
  // Leaves the spikes where they are, for as long as `use` runs.
  void solve(const Stream& stream, const Sounds& sounds,
             const std::function<void(const Activity&)>& use) const;

  const DeviceDictionary owner;
  const Tables& tables;
  const Placement placement;
  const Execution execution;
  const sparse::Schedule schedule;
  const Geometry geometry;
};

}  // namespace basilar::cuda
