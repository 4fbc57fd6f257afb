#include "security/mode/job_gate.h"

namespace bench {

using enum FileLock::Mode;

absl::StatusOr<FileLock> JobGate::Enter(const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(const FileLock open, FileLock::Wait(closing_, kShared, cancelled));
  return FileLock::Wait(jobs_, kShared, cancelled);
}

bool JobGate::IsClosing() const {
  const auto lock = FileLock::Try(closing_, kShared);
  return lock.ok() && !lock->has_value();
}

absl::StatusOr<JobGate::Closed> JobGate::Close(const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(FileLock closing, FileLock::Wait(closing_, kExclusive, cancelled));
  ASSIGN_OR_RETURN(FileLock jobs, FileLock::Wait(jobs_, kExclusive, cancelled));
  return Closed{std::move(closing), std::move(jobs)};
}

}  // namespace bench
