#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/cgroup.h"

namespace basilar {

// In bytes: the machine's memory, or less under a limit such as `ulimit -v` or a container's.
inline double memory_limit() {
  static const double physical = 1.0 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  double most = std::min(physical, cgroup_limits().bytes);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    if (getrlimit(resource, &limit) == 0) most = std::min<double>(most, limit.rlim_cur);
  }
  return most;
}

}  // namespace basilar
