#pragma once

#include "agent/runner_setup.h"

namespace bench {

// Whether a remote runner has its sandbox, lock and cache. Without them it would fail one job after
// another.
absl::Status CheckEquipment(const RunnerSetup& setup);

// Whether an idle runner may take a job. An embedded one always may.
class Health {
 public:
  // It trims the cache if that is what it takes, so no job may be running.
  absl::Status Check(const RunnerSetup& setup);
  void NoteJob() {
    is_equipped_ = false;
    watches_processes_ = true;
  }

 private:
  // These two are checked from the end of a job until they pass, and not all the time: that would
  // disturb another agent's measurement.
  bool is_equipped_ = false;
  bool watches_processes_ = false;
};

}  // namespace bench
