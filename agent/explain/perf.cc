#include "agent/explain/perf.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

// A sample has 32 KiB of stack, so perf's usual buffer would lose many. It has one for each CPU, in
// locked memory.
size_t PagesInBuffer() {
  constexpr size_t kFewest = 64;
  constexpr size_t kMost = 4096;
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  const size_t bytes = std::min<size_t>(geteuid() == 0 ? SIZE_MAX : locked.rlim_cur, 128 * kMiB);
  const size_t pages = bytes / sysconf(_SC_NPROCESSORS_CONF) / sysconf(_SC_PAGESIZE);
  return std::clamp(std::bit_floor(std::max<size_t>(pages, 1) - 1), kFewest, kMost);
}

}  // namespace

std::vector<std::string> PerfRecord(const Sampling& sampling, const fs::path& file) {
  // Optimised code has no frame pointers, so the stacks are unwound later, from copies. Where the
  // kernel's time may not be sampled, perf leaves it out by itself.
  return {"env",
          "PERF_CONFIG=/dev/null",
          "perf",
          "record",
          "--quiet",
          "--no-buildid",
          "--no-buildid-cache",
          "--no-bpf-event",
          "--clockid=monotonic",
          "--user-callchains",
          "--call-graph=dwarf,32768",
          "--max-size=2G",
          fmt::format("--event={}", sampling.of_page_faults ? "page-faults" : "cpu-clock"),
          fmt::format("--count={}", sampling.period),
          fmt::format("--mmap-pages={}", PagesInBuffer()),
          "--output=" + file.string(),
          "--"};
}

absl::Status CheckSampling() {
  const auto works = [](std::vector<std::string> arguments) {
    const absl::StatusOr<Completed> done = Run({std::move(arguments)});
    return done.ok() && done->succeeded();
  };
  if (!works({"perf", "--version"}) || !works({"c++filt", "--version"}))
    return Failure(
        "sampling needs perf and c++filt. Run: sudo apt-get install linux-perf binutils. On "
        "Ubuntu, perf is in linux-tools-generic.");
  std::vector<std::string> probe = PerfRecord({}, "/dev/null");
  probe.emplace_back("/bin/true");
  if (works(probe)) return absl::OkStatus();
  return Failure(
      "this user may not sample programs, so there can be no explanation. "
      "kernel.perf_event_paranoid is {}, and must be 2 or less. Run: sudo sysctl "
      "kernel.perf_event_paranoid=2\n"
      "In a container, the system call perf_event_open must be allowed too.",
      Quote(ReadSystemFile("/proc/sys/kernel/perf_event_paranoid")));
}

}  // namespace bench
