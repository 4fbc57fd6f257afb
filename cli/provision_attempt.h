// What the `provision` commands share.
#pragma once

#include "cli/commands.h"
#include "provisioning/plan_gate.h"

namespace bench {

// One run of a command in a Terraform folder, which it has to itself.
struct ProvisionAttempt {
  // `own`, followed by the options that `Run` takes; and by those of `OpenGate` too.
  static std::vector<Option> WithOptions(std::vector<Option> own);
  static std::vector<Option> WithGateOptions(std::vector<Option> own);
  static bool NamesFolder(const Arguments& arguments);

  // Writes the attempt and its outcome to the audit log.
  static absl::StatusOr<int> Run(const Arguments& arguments,
                                 const std::function<absl::StatusOr<int>(ProvisionAttempt&)>& work);
  static Terraform::Setup SetupIn(const Arguments& arguments, const fs::path& folder,
                                  const fs::path& scratch);

  // Of VULTR_API_ALLOWED_CIDRS, as JSON. Only `destroy` may do without.
  absl::StatusOr<std::string> AllowedNetworks() const;
  // Gives `work` an initialised folder, its gate, and the user's arguments for `plan`.
  absl::Status ThroughGate(const std::function<absl::Status(const Terraform&, PlanGate&,
                                                            std::vector<std::string>)>& work);

  const Arguments& arguments;
  Terraform::Setup setup;
  AuditLog& audit;
};

CliCommand ProvisionApproveCommand();
CliCommand ProvisionRotateKeyCommand();
CliCommand ProvisionRotateRunnerCommand();
// The group, then all of its commands.
std::vector<CliCommand> ProvisionCommands();

}  // namespace bench
