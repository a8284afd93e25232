// The limits that a container or a batch system puts on this process, on Linux.
#pragma once

#include <cmath>
#include <string>

namespace basilar {

struct CgroupLimits {
  double bytes = INFINITY;
  double cpus = INFINITY;  // seconds of processor time a second
};

// The tightest of the process's control groups and their ancestors, in either version of the
// interface. `root` is put before /proc and /sys. A file that is missing sets no limit.
CgroupLimits read_cgroup_limits(const std::string& root);

// Those of this process, read on first use.
const CgroupLimits& cgroup_limits();

}  // namespace basilar
