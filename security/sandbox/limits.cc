#include "security/sandbox/limits.h"

#include <fmt/core.h>

#include "base/text.h"

namespace bench {

std::string DescribeCpus(const Limits& limits) {
  std::vector<std::string> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &limits.cpus)) cpus.push_back(std::to_string(cpu));
  }
  return Join(cpus, ",");
}

std::string DescribeBreach(launcher::Breach breach, const Limits& limits) {
  using enum launcher::Breach;
  const auto over = [](const std::string& limit, const char* key, const char* variable) {
    return fmt::format("was stopped at the limit of {} ({} in agent.yaml, or {})", limit, key,
                       variable);
  };
  const auto gigabytes = [](int64_t bytes, const char* what) {
    return fmt::format("{:.3g} GB of {}", static_cast<double>(bytes) / 1e9, what);
  };
  switch (breach) {
    case kMemory:
      return over(gigabytes(limits.memory_bytes, "memory"), "max_memory_gb", kMemoryLimitVariable);
    case kDisk:
      return over(gigabytes(limits.disk_bytes, "disk"), "max_disk_gb", kDiskLimitVariable);
    case kTasks:
      return over(fmt::format("{} processes and threads", limits.tasks), "max_processes",
                  kTaskLimitVariable);
    case kFiles:
      return fmt::format("was stopped at the limit of {} files", launcher::kMaxFiles);
    case kRanWhilePaused:
      return "was stopped, because it woke itself while it should have waited for the other side";
    case kNone:
      break;
  }
  return "";
}

}  // namespace bench
