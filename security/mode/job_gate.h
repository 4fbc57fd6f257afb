// Keeps the jobs of a machine and a switch of its mode apart.
#pragma once

#include "base/file_lock.h"

namespace bench {

class JobGate {
 public:
  explicit JobGate(const fs::path& machine_lock)
      : jobs_(machine_lock.string() + ".jobs"), closing_(machine_lock.string() + ".closing") {}

  // For a job, from start to end. Waits while the gate is closed or closing.
  absl::StatusOr<FileLock> Enter(const Cancelled& cancelled) const;
  bool IsClosing() const;

  struct Closed {
    FileLock closing;
    FileLock jobs;
  };
  // Lets no other job in, and waits for those inside.
  absl::StatusOr<Closed> Close(const Cancelled& cancelled) const;

 private:
  fs::path jobs_;
  fs::path closing_;  // Without it, one job after another could keep a switch waiting for ever.
};

}  // namespace bench
