#include "security/preflight/machine_load.h"

#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/files.h"

namespace bench {
namespace {

double TicksToSeconds(int64_t ticks) {
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

MachineLoad MachineLoad::Parse(const std::string& stat, const std::string& vmstat) {
  std::string name;
  int64_t user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0;
  std::istringstream(stat) >> name >> user >> nice >> system >> idle >> iowait >> irq >> softirq >>
      steal;
  MachineLoad load{.all_cpu_seconds =
                       TicksToSeconds(user + nice + system + idle + iowait + irq + softirq + steal),
                   .busy_seconds = TicksToSeconds(user + nice + system),
                   .steal_seconds = TicksToSeconds(steal)};
  std::istringstream counters(vmstat);
  for (int64_t value = 0; counters >> name >> value;) {
    if (name == "pswpin" || name == "pswpout") load.swapped_pages += value;
  }
  return load;
}

MachineLoad MachineLoad::Read() {
  MachineLoad load = Parse(ReadSystemFile("/proc/stat"), ReadSystemFile("/proc/vmstat"));
  tms own{};
  times(&own);
  load.own_seconds =
      TicksToSeconds(own.tms_utime + own.tms_stime + own.tms_cutime + own.tms_cstime);
  return load;
}

v1::Conditions MachineLoad::Since(const MachineLoad& earlier, double seconds) const {
  v1::Conditions conditions;
  conditions.set_seconds(seconds);
  conditions.set_swapped_pages(swapped_pages - earlier.swapped_pages);
  if (const double all = all_cpu_seconds - earlier.all_cpu_seconds; all > 0 && seconds > 0) {
    conditions.set_steal_share((steal_seconds - earlier.steal_seconds) / all);
    const double others = busy_seconds - earlier.busy_seconds - (own_seconds - earlier.own_seconds);
    conditions.set_other_busy_cpus(std::max(0.0, others / seconds));
  }
  return conditions;
}

}  // namespace bench
