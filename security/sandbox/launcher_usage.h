#pragma once

#include <sys/types.h>

#include <optional>

#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

// Counts what the command uses in each step, or in the part of it that the command marks. It is
// done from outside, so every harness gets the counters, and pays for none of them in its time.
class UsageMeter {
 public:
  explicit UsageMeter(pid_t command) : command_(command) {}

  // At the command's marks.
  void Start();
  void Stop(double calls);
  StepUsage EndStep();

 private:
  Usage Read() const;

  pid_t command_;
  Usage at_last_pause_;
  std::optional<Usage> at_start_;
  std::optional<StepUsage> marked_;
};

}  // namespace bench::launcher
