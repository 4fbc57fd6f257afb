#pragma once

#include "security/mode/mode_files.h"

namespace bench {

inline constexpr const char* kLockTimeoutVariable = "DELTA_BENCH_LOCK_TIMEOUT_SECONDS";

struct SwitchLocks {
  fs::path own;                // Keeps two switches apart.
  double timeout_seconds = 0;  // Of the wait for that one.
  fs::path machine;            // As JobGate takes it.
};

// Pauses the units for kRunMode, or restores them for kMaintenanceMode. It first waits for any
// other switch, and for the running job.
//
// The marker names neither mode while the units change, and the first saved state is kept until
// it has been restored. So however this ends, either mode can follow. After a failure or a
// cancellation, it puts back what it found.
absl::Status SwitchMode(const ModeFiles& files, const std::string& mode, const SwitchLocks& locks,
                        const Notify& say, const Cancelled& cancelled);

}  // namespace bench
