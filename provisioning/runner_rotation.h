#pragma once

#include "provisioning/attempt.h"

namespace bench {

// Replaces a runner's machine, through the gate. The audit log tells how far an earlier try came,
// so a repeat finishes that, and replaces no machine twice.
struct RunnerRotation {
  // The controller's part. Each call takes the runner's name.
  struct Fleet {
    // Whether the other two can work. It is asked while the old machine is still there.
    std::function<absl::Status(const std::string&)> check;
    // Returns once the runner is idle.
    std::function<absl::Status(const std::string&)> drain;
    // Revokes it, and enrols the successor with those lines in agent.yaml. Safe to repeat.
    std::function<absl::Status(const std::string&, const std::string& agent_settings)> hand_over;
  };
  struct Outcome {
    std::string address;
    std::string name;             // Empty if unknown.
    std::string install_command;  // Empty if the Terraform folder gives none.
  };

  absl::StatusOr<Outcome> Run(ProvisionAttempt& attempt, const GateSettings& settings) const;

  // An address. Without a key, `name` is that, or else it must have one instance.
  std::string resource;
  std::string name;  // May be empty.
  std::optional<Fleet> fleet;
};

}  // namespace bench
