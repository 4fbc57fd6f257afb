#pragma once

#include "provisioning/plan_gate.h"

namespace bench {

inline constexpr const char* kAllowedNetworksVariable = "VULTR_API_ALLOWED_CIDRS";

struct AttemptSettings {
  std::string command;         // For the audit log, such as "provision destroy".
  Terraform::Setup terraform;  // The attempt adds the scratch folder, the lock and the networks.
  fs::path audit_log;
  std::vector<std::string> allowed_networks;  // As the user wrote them.
};

struct GateSettings {
  std::vector<std::string> plan_arguments;  // As CheckPlanArguments gives them.
  fs::path evidence;                        // May be empty.
  absl::Duration lifetime;                  // Of a new request.
};

// One run of a command in a Terraform folder, which it has to itself.
struct ProvisionAttempt {
  using Work = std::function<absl::Status(ProvisionAttempt&)>;

  // Writes the attempt and its outcome to the audit log.
  static absl::Status Run(AttemptSettings settings, const Work& work);

  // Merged, as JSON. Only `destroy` may do without.
  absl::StatusOr<std::string> AllowedNetworks() const;
  // Gives `work` an initialised folder, and its gate.
  absl::Status ThroughGate(const GateSettings& gate_settings,
                           const std::function<absl::Status(const Terraform&, PlanGate&)>& work);

  AttemptSettings settings;
  AuditLog& audit;
};

}  // namespace bench
