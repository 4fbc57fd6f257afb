#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/fleet/members.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/provision/attempt_flags.h"
#include "client/fleet_client.h"
#include "provisioning/runner_rotation.h"

namespace bench {
namespace {

using namespace options;

const Option kRunner{"--runner", "NAME", "The runner to replace, if there are several"};
const Option kAddress{"--address", "ADDRESS", "The runner's resource in Terraform",
                      "vultr_instance.runner", "VULTR_RUNNER_RESOURCE_ADDR"};
const Option kSuccessorFolder{"--out", "DIR",
                              "Where the new runner's credentials go.\nDefault: ./NAME"};

fs::path SuccessorFolder(const Arguments& arguments, const std::string& name) {
  return arguments.Has(kSuccessorFolder) ? arguments.Paths(kSuccessorFolder).back()
                                         : fs::current_path() / name;
}

RunnerRotation::Fleet FleetOf(const Arguments& arguments) {
  const auto check = [&](const std::string& name) {
    if (name.empty())
      return BadInput("name the runner with --runner, as `benchctl runner list` shows it.");
    ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
    if (settings.Has(kAuthority)) return absl::OkStatus();
    return BadInput(
        "enrolling the successor needs the CA's key. Use the operator.yaml that `benchctl init` "
        "wrote.");
  };
  const auto drain = [&](const std::string& name) {
    ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
    return FleetClient(session).AwaitIdle(name);
  };
  const auto hand_over = [&](const std::string& name, const std::string& agent_settings) {
    ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
    RETURN_IF_ERROR(FleetClient(session).Retire(name));
    return AddMember(arguments, {Role::kRunner, name, absl::Now()},
                     SuccessorFolder(arguments, name),
                     {.replaces = true, .agent_settings = agent_settings})
        .status();
  };
  return {check, drain, hand_over};
}

absl::StatusOr<int> RotateRunner(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const bool has_controller = UsesSharedController(arguments);
  RunnerRotation rotation{.resource = arguments.Text(kAddress), .name = arguments.Text(kRunner)};
  if (has_controller) rotation.fleet = FleetOf(arguments);
  RunnerRotation::Outcome done;
  RETURN_IF_ERROR(RunAttempt(arguments, [&](ProvisionAttempt& attempt) {
    ASSIGN_OR_RETURN(const GateSettings settings, ReadGateSettings(arguments));
    ASSIGN_OR_RETURN(done, rotation.Run(attempt, settings));
    return absl::OkStatus();
  }));

  std::vector<std::string> left;
  if (!has_controller) {
    left.emplace_back(
        "There was no --config, so run `benchctl runner revoke` and `benchctl runner add` for it.");
  }
  left.push_back(fmt::format(
      "Put the new machine's host key in known_hosts, and run: {} --from {}",
      done.install_command.empty() ? "benchctl runner install HOST" : done.install_command,
      has_controller ? SuccessorFolder(arguments, done.name).string() : "DIR"));
  return output.Confirm(fmt::format("api_acl_allowlist_ok=true\nReplaced {}. Left for you:\n- {}",
                                    done.address, Join(left, "\n- ")),
                        {{"address", done.address}, {"enrolled", has_controller}, {"left", left}});
}

}  // namespace

CliCommand ProvisionRotateRunnerCommand() {
  return {{"provision rotate-runner", "Drain a runner, replace its machine, and enrol the new one",
           WithGateOptions({kRunner, kAddress, kSuccessorFolder}),
           "  benchctl provision rotate-runner --runner runner-1 --evidence request.json \\\n"
           "    --config site/operator.yaml"},
          RotateRunner};
}

}  // namespace bench
