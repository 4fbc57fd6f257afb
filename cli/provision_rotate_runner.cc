#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/pause.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/members.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/provision_attempt.h"
#include "cli/session.h"
#include "provisioning/runner_rotation.h"

namespace bench {
namespace {

using namespace options;

const Option kRunner{"--runner", "NAME", "Default: the only one"};
const Option kAddress{"--address", "ADDRESS", "Its resource", "vultr_instance.runner",
                      "VULTR_RUNNER_RESOURCE_ADDR"};
const Option kOut{"--out", "DIR", "For the successor's credentials. Default: ./NAME"};

absl::Status Drain(const Arguments& arguments, const std::string& name) {
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  v1::DrainRequest request;
  request.set_runner(name);
  absl::Status drained = session.Drain(request);
  if (absl::IsInvalidArgument(drained)) return absl::OkStatus();  // Revoked, so it has no job.
  RETURN_IF_ERROR(drained);
  for (bool has_told = false;; has_told = true) {
    ASSIGN_OR_RETURN(const v1::RunnerListing listing, session.Runners());
    const auto listed = std::ranges::find(listing.runners(), name, &v1::RunnerStatus::name);
    if (listed == listing.runners().end() || listed->job() == 0) return absl::OkStatus();
    if (!has_told) Say(fmt::format("Waiting for {} to finish job {}", name, listed->job()));
    RETURN_IF_ERROR(Pause(0.25, StopRequested));
  }
}

absl::Status HandOver(const Arguments& arguments, const std::string& name, const fs::path& folder,
                      const std::string& settings) {
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  v1::RevokeRequest request;
  request.set_name(name);
  const absl::Status revoked = session.Revoke(request);
  if (!absl::IsInvalidArgument(revoked)) RETURN_IF_ERROR(revoked);  // An earlier try has done it.
  Say(fmt::format("Revoked the certificate of {}", name));
  return AddMember(arguments, {Role::kRunner, name, absl::Now()}, folder,
                   {.replaces = true, .agent_settings = settings})
      .status();
}

// Before a machine is gone.
absl::Status CheckController(const Arguments& arguments, const std::string& name) {
  if (name.empty())
    return BadInput("name the runner with --runner, as `benchctl runner list` shows it.");
  ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
  if (!settings.Has(kAuthority))
    return BadInput(
        "enrolling the successor needs the CA's key. Use the operator.yaml that `benchctl init` "
        "wrote.");
  return absl::OkStatus();
}

absl::StatusOr<int> RotateRunner(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const bool has_controller = UsesSharedController(arguments);
  return ProvisionAttempt::Run(arguments, [&](ProvisionAttempt& attempt) {
    absl::StatusOr<int> status = 0;
    const absl::Status rotated = attempt.ThroughGate([&](const Terraform& terraform, PlanGate& gate,
                                                         std::vector<std::string> more) {
      ASSIGN_OR_RETURN(const RunnerRotation rotation,
                       RunnerRotation::Find(terraform, attempt.audit, arguments.Text(kAddress),
                                            arguments.Text(kRunner)));
      const std::string name = arguments.Has(kRunner) ? arguments.Text(kRunner) : rotation.Key();
      if (!rotation.Key().empty() && name != rotation.Key())
        return arguments.Refuse(kRunner, "the runner of " + rotation.address());
      if (has_controller) RETURN_IF_ERROR(CheckController(arguments, name));
      const fs::path folder =
          arguments.Has(kOut) ? arguments.Paths(kOut).back() : fs::current_path() / name;
      std::string install;
      const auto hand_over = [&] {
        ASSIGN_OR_RETURN(const nlohmann::json outputs, terraform.Outputs());
        install = TextAt(Member(At(outputs, "runners.value"), name), "install");
        return has_controller
                   ? HandOver(arguments, name, folder, TextAt(outputs, "agent_settings.value"))
                   : absl::OkStatus();
      };
      RETURN_IF_ERROR(rotation.Run(
          gate, std::move(more),
          {[&] { return has_controller ? Drain(arguments, name) : absl::OkStatus(); }, hand_over}));
      std::vector<std::string> left = {
          fmt::format("Put the new machine's host key in known_hosts, and run: {} --from {}",
                      install.empty() ? "benchctl runner install HOST" : install,
                      has_controller ? folder.string() : "DIR")};
      if (!has_controller)
        left.insert(left.begin(),
                    "There was no --config, so run `benchctl runner revoke` and `benchctl runner "
                    "add` for it.");
      status = output.Confirm(
          fmt::format("api_acl_allowlist_ok=true\nReplaced {}. Left for you:\n- {}",
                      rotation.address(), Join(left, "\n- ")),
          {{"address", rotation.address()}, {"enrolled", has_controller}, {"left", left}});
      return absl::OkStatus();
    });
    return rotated.ok() ? status : rotated;
  });
}

}  // namespace

CliCommand ProvisionRotateRunnerCommand() {
  return {{"provision rotate-runner", "Drain a runner, replace its machine, and enrol the new one",
           ProvisionAttempt::WithGateOptions({kRunner, kAddress, kOut}),
           "  benchctl provision rotate-runner --runner runner-1 --evidence request.json \\\n"
           "    --config site/operator.yaml"},
          RotateRunner};
}

}  // namespace bench
