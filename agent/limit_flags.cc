#include "agent/limit_flags.h"

#include <absl/strings/numbers.h>
#include <sys/sysinfo.h>

namespace bench {
namespace {

struct LimitOptions {
  Option memory{"--max-memory-gb", "GB",
                "Stop a build or a harness that uses more memory.\nDefault: 80% of RAM and swap",
                "", kMemoryLimitVariable};
  Option disk{"--max-disk-gb", "GB", "Stop one that writes more to disk", "40", kDiskLimitVariable};
  Option tasks{"--max-processes", "N", "Stop one with more processes and threads", "4096",
               kTaskLimitVariable};
  Option cpus{"--cpus",
              "LIST",
              "Pin measured processes to these CPUs, such\nas 2-3. Default: any",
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
  const LimitOptions options;
  own.insert(own.end(), {options.memory, options.disk, options.tasks, options.cpus});
  return own;
}

absl::StatusOr<Limits> ReadLimits(const Arguments& arguments) {
  constexpr double kLeastGigabytes = 0.001;
  const LimitOptions options;
  Limits limits{.memory_bytes = MostOfTheMemory()};
  if (arguments.Has(options.memory)) {
    ASSIGN_OR_RETURN(limits.memory_bytes, arguments.Gigabytes(options.memory, kLeastGigabytes));
  }
  ASSIGN_OR_RETURN(limits.disk_bytes, arguments.Gigabytes(options.disk, kLeastGigabytes));
  ASSIGN_OR_RETURN(limits.tasks, arguments.Count(options.tasks, 8, 1'000'000));
  ASSIGN_OR_RETURN(limits.cpus, ReadCpus(arguments, options.cpus));
  return limits;
}

}  // namespace bench
