#include "controller/archive/settings.h"

#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>

namespace bench::archive {

int64_t QuarterOfMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (int64_t limit = 0; absl::SimpleAtoi(ReadSystemFile("/sys/fs/cgroup/memory.max"), &limit))
    bytes = std::min(bytes, limit);
  return std::max<int64_t>(bytes / 4, 250'000'000);
}

}  // namespace bench::archive
