#pragma once

#include <optional>

#include "agent/job_context.h"
#include "agent/runner_setup.h"
#include "base/file_lock.h"
#include "security/preflight/preflight.h"

namespace bench {

// Keeps other jobs and programs from disturbing one attempt, and checks that the machine is fit.
class MachineGuard {
 public:
  MachineGuard(const JobContext& job, const RunnerSetup& setup);

  // Shared for building, and exclusive for measuring. It holds until the next call.
  absl::Status Lock(FileLock::Mode mode);
  absl::Status Check(bool after_measuring);

 private:
  // A machine that is asked for no more than the default check is one that people also work on.
  bool IsLaptop() const;
  absl::Status WaitForForbiddenProcesses();

  const JobContext& job_;
  const RunnerSetup& setup_;
  Preflight preflight_;
  std::optional<FileLock> lock_;
};

}  // namespace bench
