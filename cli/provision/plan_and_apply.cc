#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/provision/attempt_flags.h"

namespace bench {
namespace {

absl::StatusOr<int> PlanOrApply(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const std::string command = arguments.command().substr(arguments.command().find(' ') + 1);
  Plan plan;
  bool has_networks = false;
  RETURN_IF_ERROR(RunAttempt(arguments, [&](ProvisionAttempt& attempt) {
    ASSIGN_OR_RETURN(const GateSettings settings, ReadGateSettings(arguments));
    return attempt.ThroughGate(settings, [&](const Terraform& /*terraform*/, PlanGate& gate) {
      PlanGate::Intent intent{command, settings.plan_arguments};
      if (command == "destroy") intent.arguments.emplace_back("-destroy");
      ASSIGN_OR_RETURN(plan, command == "plan" ? gate.Preview(intent) : gate.Carry(intent));
      has_networks = !attempt.settings.terraform.allowed_networks.empty();
      return absl::OkStatus();
    });
  }));
  nlohmann::ordered_json changes = nlohmann::ordered_json::array();
  for (const Plan::Change& change : plan.changes) {
    changes.push_back({{"address", change.address},
                       {"action", change.action},
                       {"destructive", change.is_destructive}});
  }
  std::string text = (has_networks ? "api_acl_allowlist_ok=true\n" : "") + plan.Describe();
  if (command != "plan") text += "\nApplied.";
  if (command == "plan" && plan.IsDestructive())
    text += "\nThe changes marked ! would need two approvals.";
  return output.Confirm(text, {{"applied", command != "plan"}, {"changes", changes}});
}

CliCommand GatedCommand(const std::string& name, const std::string& summary,
                        const std::string& examples) {
  return {
      {"provision " + name, summary, WithGateOptions({}),
       examples + "\n\nArguments such as -var-file, -target and -replace go to Terraform's plan."},
      PlanOrApply};
}

}  // namespace

std::vector<CliCommand> ProvisionCommands() {
  return {{{"provision",
            "Create, change or destroy the machines, with Terraform",
            {},
            "  benchctl provision plan\n"
            "  benchctl provision destroy --evidence request.json"}},
          GatedCommand("plan", "Show what would change",
                       "  benchctl provision plan -var-file=site.tfvars"),
          GatedCommand("apply", "Apply it. What it destroys needs two approvals",
                       "  benchctl provision apply --evidence request.json"),
          ProvisionRotateKeyCommand(),
          ProvisionRotateRunnerCommand(),
          GatedCommand("destroy", "Destroy everything, with two approvals",
                       "  benchctl provision destroy --evidence request.json"),
          ProvisionApproveCommand()};
}

}  // namespace bench
