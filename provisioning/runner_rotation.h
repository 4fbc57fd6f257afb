#pragma once

#include "provisioning/plan_gate.h"

namespace bench {

// Replaces a runner's machine, through the gate. The audit log tells how far an earlier try came,
// so a repeat finishes that, and replaces no machine twice.
class RunnerRotation {
 public:
  struct Fleet {
    std::function<absl::Status()> drain;      // Returns once the runner is idle.
    std::function<absl::Status()> hand_over;  // Revokes, and enrols the successor. Safe to repeat.
  };

  // `resource` is an address. Without a key, `name` is that, or else it must have one instance.
  static absl::StatusOr<RunnerRotation> Find(const Terraform& terraform, AuditLog& audit,
                                             const std::string& resource, const std::string& name);

  const std::string& address() const { return address_; }
  // The address's key, if that is a name.
  std::string Key() const;
  absl::Status Run(PlanGate& gate, std::vector<std::string> arguments, const Fleet& fleet) const;

 private:
  RunnerRotation(AuditLog& audit, std::string address, std::string id)
      : audit_(audit), address_(std::move(address)), id_(std::move(id)) {}

  AuditLog& audit_;
  std::string address_;
  std::string id_;  // Empty if the machine is gone, or half made.
};

}  // namespace bench
