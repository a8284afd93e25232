#include "runtime/cgroup.h"

#include <algorithm>
#include <fstream>
#include <locale>

#include "runtime/text.h"

namespace basilar {
namespace {

// The file's number at `index`, or 0 if it has none there, as when it says "max".
double number_in(const std::string& path, int index = 0) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  double number = 0;
  for (int i = 0; i <= index; ++i) file >> number;
  return number;
}

void tighten(double& limit, double amount, double unit = 1) {
  if (amount > 0 && unit > 0) limit = std::min(limit, amount / unit);
}

void read_group(const std::string& folder, std::string_view controller, CgroupLimits& limits) {
  if (controller.empty()) {  // version 2
    tighten(limits.bytes, number_in(folder + "/memory.max"));
    tighten(limits.cpus, number_in(folder + "/cpu.max"), number_in(folder + "/cpu.max", 1));
  } else if (controller == "memory") {
    tighten(limits.bytes, number_in(folder + "/memory.limit_in_bytes"));
  } else if (controller == "cpu") {
    tighten(limits.cpus, number_in(folder + "/cpu.cfs_quota_us"),
            number_in(folder + "/cpu.cfs_period_us"));
  }
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    for (const std::string_view controller : split(controllers, ',')) {
      // A container may have its own group mounted at the top, with none of the path below it.
      std::string folder = root + "/sys/fs/cgroup/" + std::string(controller);
      for (const std::string_view name : split(path, '/')) {
        read_group(folder.append("/").append(name), controller, limits);
      }
    }
  }
  return limits;
}

const CgroupLimits& cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("");
  return limits;
}

}  // namespace basilar
