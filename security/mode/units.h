// systemd units, through systemctl.
#pragma once

#include <optional>
#include <string>

#include "base/status.h"

namespace bench {

struct Unit {
  std::string name;
  std::string enabled;  // As `systemctl is-enabled` prints it.
  std::string active;   // As `systemctl is-active` prints it.

  bool is_masked() const { return enabled.starts_with("masked"); }
  bool is_running() const;
  // The same unit, stopped and masked.
  Unit Paused() const { return {name, is_masked() ? enabled : "masked", "inactive"}; }
};

// Whether it is safe to hand to systemctl, which would expand a glob.
bool IsUnitName(const std::string& name);

// These two fail where systemctl can't tell. The second gives nothing if there is no such unit.
absl::StatusOr<bool> IsUnitRunning(const std::string& name);
absl::StatusOr<std::optional<Unit>> ReadUnit(const std::string& name);

// Takes only the steps that the unit needs to get there, so it is safe to repeat.
absl::Status SetUnit(const Unit& wanted);

}  // namespace bench
