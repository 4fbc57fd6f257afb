#include "provisioning/attempt.h"

#include <pwd.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/file_lock.h"
#include "base/folders.h"
#include "base/text.h"
#include "provisioning/approvers.h"
#include "provisioning/cidr_list.h"

namespace bench {
namespace {

std::string Actor() {
  if (std::string actor = NormalName(Variable("GITHUB_ACTOR")); !actor.empty()) return actor;
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? std::to_string(getuid()) : NormalName(user->pw_name);
}

absl::Status CheckPlace(const Notify& say) {
  if (Lowercase(Trim(Variable("CI"))) == "true") return absl::OkStatus();
  if (Trim(Variable("DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE")) != "1") {
    return Failure(
        "a destructive run belongs in CI, where CI=true. To run it here, set "
        "DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE=1.");
  }
  say("Warning: a destructive run outside CI, as DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE=1 allows.");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ExpectedApprovers() {
  std::vector<std::string> names = {NormalName(Variable("DELTA_BENCH_APPROVER_1")),
                                    NormalName(Variable("DELTA_BENCH_APPROVER_2"))};
  std::erase(names, "");
  if (names.size() == 2 && names[0] == names[1])
    return Failure("DELTA_BENCH_APPROVER_1 and _2 are both {}. It takes two people.",
                   Quote(names[0]));
  return names;
}

}  // namespace

absl::Status ProvisionAttempt::Run(AttemptSettings settings, const Work& work) {
  Terraform::Setup& setup = settings.terraform;
  const fs::path& folder = setup.folder;
  if (!IsFolder(folder))
    return BadInput("there is no folder {}. Name the Terraform folder with --dir.",
                    folder.string());
  const fs::path own = folder / ".delta-bench";
  RETURN_IF_ERROR(MakeFolders(own));
  bool has_told = false;
  ASSIGN_OR_RETURN(const FileLock lock,
                   FileLock::Wait(own / "lock", FileLock::Mode::kExclusive, [&] {
                     if (!std::exchange(has_told, true))
                       setup.say("Waiting for another run in this folder");
                     return setup.cancelled();
                   }));
  RETURN_IF_ERROR(RemoveTree(own / "scratch"));  // A run that was killed may have left a plan.
  ASSIGN_OR_RETURN(const TemporaryFolder scratch, TemporaryFolder::Create(own / "scratch"));
  ASSIGN_OR_RETURN(
      AuditLog audit,
      AuditLog::Open(settings.audit_log, {{"actor", Actor()}, {"command", settings.command}}));
  RETURN_IF_ERROR(audit.Add("started"));
  setup.scratch = scratch.path();
  setup.lock = lock.fd();
  ProvisionAttempt attempt{settings, audit};
  const absl::Status outcome = work(attempt);
  const std::string reason = WithoutApiKey(Message(outcome));
  RETURN_IF_ERROR(outcome.ok() ? audit.Add("done") : audit.Add("stopped", {{"reason", reason}}));
  setup.say("The audit log ends with " + audit.LastHash());
  return outcome.ok() ? outcome : absl::Status(outcome.code(), reason);
}

absl::StatusOr<std::string> ProvisionAttempt::AllowedNetworks() const {
  const std::vector<std::string>& entries = settings.allowed_networks;
  const bool is_destroy = settings.command == "provision destroy";
  if (entries.empty() && !is_destroy)
    return Failure("set {} to the public networks of your operators and CI, with commas.",
                   kAllowedNetworksVariable);
  const auto merged = MergeAllowedNetworks(entries);
  if (is_destroy && (entries.empty() || !merged.ok())) return "";
  if (!merged.ok())
    return absl::Status(merged.status().code(),
                        fmt::format("{}: {}", kAllowedNetworksVariable, Message(merged.status())));
  return nlohmann::json(*merged).dump();
}

absl::Status ProvisionAttempt::ThroughGate(
    const GateSettings& gate_settings,
    const std::function<absl::Status(const Terraform&, PlanGate&)>& work) {
  Terraform::Setup& setup = settings.terraform;
  ASSIGN_OR_RETURN(setup.allowed_networks, AllowedNetworks());
  ASSIGN_OR_RETURN(std::vector<std::string> expected, ExpectedApprovers());
  const Terraform terraform(setup);
  RETURN_IF_ERROR(terraform.Init(/*with_backend=*/true));
  PlanGate gate(terraform, audit,
                {.approvers = setup.folder / "approvers",
                 .evidence = gate_settings.evidence,
                 .scratch = setup.scratch,
                 .actor = Actor(),
                 .expected_approvers = std::move(expected),
                 .lifetime = gate_settings.lifetime,
                 .allowed_networks = setup.allowed_networks,
                 .check_place = [&] { return CheckPlace(setup.say); },
                 .say = setup.say});
  return work(terraform, gate);
}

}  // namespace bench
