// The marker that says which mode the machine is in, and what run mode has paused.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "security/mode/units.h"

namespace bench {

inline constexpr const char* kRunMode = "run-mode";
inline constexpr const char* kMaintenanceMode = "maintenance-mode";

struct ModeFiles {
  // In lower case, without white space.
  absl::StatusOr<std::string> ReadMarker() const;
  // The units as they were before run mode. None if there is no state file.
  absl::StatusOr<std::vector<Unit>> ReadSavedUnits() const;
  absl::Status SaveUnits(const std::vector<Unit>& saved) const;
  // Those in `saved`, then the other `units`.
  std::vector<std::string> UnitNames(const std::vector<Unit>& saved) const;

  fs::path marker;
  fs::path state_file;
  std::vector<std::string> units;  // That run mode pauses.
};

}  // namespace bench
