#include "security/sandbox/limits.h"

#include <absl/strings/numbers.h>
#include <sys/sysinfo.h>

#include "base/text.h"

namespace bench {
namespace {

struct Options {
  Option memory{"--max-memory-gb", "GB", "Of a build or a harness. Default: 80% of RAM and swap",
                "", "DELTA_BENCH_MAX_MEMORY_GB"};
  Option disk{"--max-disk-gb", "GB", "In its writable folders", "40", "DELTA_BENCH_MAX_DISK_GB"};
  Option tasks{"--max-processes", "N", "Its threads count too", "4096",
               "DELTA_BENCH_MAX_PROCESSES"};
  Option cpus{"--cpus",
              "LIST",
              "For measured processes, such as 2-3. Default: any",
              "",
              "DELTA_BENCH_CPUS",
              Option::Kind::kRepeated};
};

int64_t MostOfTheMemory() {
  struct sysinfo machine{};
  sysinfo(&machine);
  return static_cast<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit / 5 * 4);
}

// The agent's own set is no guide: isolcpus keeps it off the very CPUs that are meant.
bool MayUse(const cpu_set_t& wanted) {
  cpu_set_t own{};
  cpu_set_t granted{};
  sched_getaffinity(0, sizeof own, &own);
  if (sched_setaffinity(0, sizeof wanted, &wanted) != 0) return false;
  sched_getaffinity(0, sizeof granted, &granted);
  sched_setaffinity(0, sizeof own, &own);
  return CPU_EQUAL(&wanted, &granted);
}

absl::StatusOr<cpu_set_t> ReadCpus(const Arguments& arguments, const Option& option) {
  const absl::Status refusal =
      arguments.Refuse(option, "a list of this machine's CPUs, such as 2-3 or 1,3");
  cpu_set_t cpus{};
  for (const std::string& range : arguments.Words(option)) {
    const size_t dash = range.find('-');
    unsigned first = 0;
    unsigned last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(range.substr(dash + 1), &last) || first > last || last >= CPU_SETSIZE) {
      return refusal;
    }
    for (unsigned cpu = first; cpu <= last; ++cpu) CPU_SET(cpu, &cpus);
  }
  if (CPU_COUNT(&cpus) > 0 && !MayUse(cpus)) return refusal;
  return cpus;
}

}  // namespace

std::vector<Option> WithLimitOptions(std::vector<Option> own) {
  const Options options;
  own.insert(own.end(), {options.memory, options.disk, options.tasks, options.cpus});
  return own;
}

absl::StatusOr<Limits> ReadLimits(const Arguments& arguments) {
  constexpr double kLeastGigabytes = 0.001;
  const Options options;
  Limits limits{.memory_bytes = MostOfTheMemory()};
  if (arguments.Has(options.memory)) {
    ASSIGN_OR_RETURN(limits.memory_bytes, arguments.Gigabytes(options.memory, kLeastGigabytes));
  }
  ASSIGN_OR_RETURN(limits.disk_bytes, arguments.Gigabytes(options.disk, kLeastGigabytes));
  ASSIGN_OR_RETURN(limits.tasks, arguments.Count(options.tasks, 8, 1'000'000));
  ASSIGN_OR_RETURN(limits.cpus, ReadCpus(arguments, options.cpus));
  return limits;
}

std::string DescribeCpus(const Limits& limits) {
  std::vector<std::string> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &limits.cpus)) cpus.push_back(std::to_string(cpu));
  }
  return Join(cpus, ",");
}

std::string DescribeBreach(launcher::Breach breach, const Limits& limits) {
  using enum launcher::Breach;
  const Options options;
  const auto over = [](const std::string& limit, const char* key, const Option& option) {
    return fmt::format("was stopped at the limit of {} ({} in agent.yaml, or {})", limit, key,
                       option.variable);
  };
  const auto gigabytes = [](int64_t bytes, const char* what) {
    return fmt::format("{:.3g} GB of {}", static_cast<double>(bytes) / 1e9, what);
  };
  switch (breach) {
    case kMemory:
      return over(gigabytes(limits.memory_bytes, "memory"), "max_memory_gb", options.memory);
    case kDisk:
      return over(gigabytes(limits.disk_bytes, "disk"), "max_disk_gb", options.disk);
    case kTasks:
      return over(fmt::format("{} processes and threads", limits.tasks), "max_processes",
                  options.tasks);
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
