#pragma once

#include <sys/types.h>

#include <optional>

#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

// Counts what the command uses in each step, or in the part of it that the command marks. It is
// done from outside, so every harness gets the counters, and pays for none of them in its time.
class UsageMeter {
 public:
  // `marks` is our end of the command's kMarksFd.
  UsageMeter(pid_t command, int marks) : command_(command), marks_(marks) {}

  // Negative once the command has closed it.
  int marks() const { return marks_; }
  // When that is readable.
  void TakeMark();
  StepUsage EndStep();

 private:
  Usage Read() const;

  pid_t command_;
  int marks_;
  Usage at_last_pause_;
  std::optional<Usage> at_start_;
  std::optional<StepUsage> marked_;
};

}  // namespace bench::launcher
