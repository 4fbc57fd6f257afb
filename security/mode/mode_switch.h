#pragma once

#include "security/mode/mode_files.h"

namespace bench {

// Pauses the units for kRunMode, or restores them for kMaintenanceMode. The caller holds the locks.
//
// The marker names neither mode while the units change, and the first saved state is kept until
// it has been restored. So however this ends, either mode can follow. After a failure or a
// cancellation, it puts back what it found.
absl::Status SwitchMode(const ModeFiles& files, const std::string& mode,
                        const Cancelled& cancelled);

}  // namespace bench
