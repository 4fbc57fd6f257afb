#pragma once

#include <string>

#include "proto/events.pb.h"

namespace bench {

// The kernel's running totals. Two readings tell how quiet the machine was between them.
struct MachineLoad {
  static MachineLoad Read();
  // From the text of /proc/stat and /proc/vmstat. Leaves `own_seconds` at 0.
  static MachineLoad Parse(const std::string& stat, const std::string& vmstat);

  v1::Conditions Since(const MachineLoad& earlier, double seconds) const;

  double all_cpu_seconds = 0;
  double busy_seconds = 0;
  double steal_seconds = 0;
  double own_seconds = 0;  // Of this process, and of the children that it has waited for.
  int64_t swapped_pages = 0;
};

}  // namespace bench
