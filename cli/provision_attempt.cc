#include "cli/provision_attempt.h"

#include <pwd.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/file_lock.h"
#include "base/folders.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "provisioning/approvers.h"
#include "provisioning/cidr_list.h"

namespace bench {
namespace {

using namespace options;

const Option kDir{
    "--dir", "DIR",
    "The Terraform folder. Default: infra/vultr if\nit exists, else provisioning/terraform", "",
    "VULTR_TERRAFORM_DIR"};
const Option kProgram{"--terraform", "PROGRAM", "Default: tofu, else terraform", "",
                      "DELTA_BENCH_TERRAFORM"};
const Option kAuditLog{"--audit-log", "FILE", "Default: audit.jsonl in that folder", "",
                       "DELTA_BENCH_AUDIT_LOG"};
const Option kEvidence{"--evidence", "FILE", "Where a request for approval goes", "",
                       "DELTA_BENCH_APPROVAL_EVIDENCE_FILE"};
const Option kExpiresIn{"--expires-in", "TIME", "Of a new request", "24h"};
const Option kNetworks{.names = "allowed_cidrs", .variable = "VULTR_API_ALLOWED_CIDRS"};
const Option kPlanArguments{.names = "ARGUMENTS..."};

fs::path Folder(const Arguments& arguments) {
  if (arguments.Has(kDir)) return arguments.Paths(kDir).back();
  return fs::absolute(IsFolder("infra/vultr") ? "infra/vultr" : "provisioning/terraform");
}

std::string Actor() {
  if (std::string actor = NormalName(Variable("GITHUB_ACTOR")); !actor.empty()) return actor;
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? std::to_string(getuid()) : NormalName(user->pw_name);
}

absl::Status CheckPlace() {
  if (Lowercase(Trim(Variable("CI"))) == "true") return absl::OkStatus();
  if (Trim(Variable("DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE")) != "1") {
    return Failure(
        "a destructive run belongs in CI, where CI=true. To run it here, set "
        "DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE=1.");
  }
  Say("Warning: a destructive run outside CI, as DELTA_BENCH_ALLOW_LOCAL_DESTRUCTIVE=1 allows.");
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

std::vector<Option> ProvisionAttempt::WithOptions(std::vector<Option> own) {
  own.insert(own.end(), {kDir, kProgram, kAuditLog, kNetworks, kFormat});
  return own;
}

std::vector<Option> ProvisionAttempt::WithGateOptions(std::vector<Option> own) {
  own.insert(own.end(), {kEvidence, kExpiresIn, kPlanArguments});
  return WithOptions(std::move(own));
}

bool ProvisionAttempt::NamesFolder(const Arguments& arguments) { return arguments.Has(kDir); }

Terraform::Setup ProvisionAttempt::SetupIn(const Arguments& arguments, const fs::path& folder,
                                           const fs::path& scratch) {
  const std::string program = arguments.Text(kProgram);
  return {
      .program = program.find('/') == std::string::npos ? program : fs::absolute(program).string(),
      .folder = folder,
      .scratch = scratch,
      .say = Say,
      .cancelled = StopRequested};
}

absl::StatusOr<int> ProvisionAttempt::Run(
    const Arguments& arguments, const std::function<absl::StatusOr<int>(ProvisionAttempt&)>& work) {
  CatchStopSignals();
  const fs::path folder = Folder(arguments);
  if (!IsFolder(folder))
    return BadInput("there is no folder {}. Name the Terraform folder with --dir.",
                    folder.string());
  const fs::path own = folder / ".delta-bench";
  RETURN_IF_ERROR(MakeFolders(own));
  bool has_told = false;
  ASSIGN_OR_RETURN(const FileLock lock,
                   FileLock::Wait(own / "lock", FileLock::Mode::kExclusive, [&] {
                     if (!std::exchange(has_told, true))
                       Say("Waiting for another run in this folder");
                     return StopRequested();
                   }));
  RETURN_IF_ERROR(RemoveTree(own / "scratch"));  // A run that was killed may have left a plan.
  ASSIGN_OR_RETURN(const TemporaryFolder scratch, TemporaryFolder::Create(own / "scratch"));
  ASSIGN_OR_RETURN(AuditLog audit,
                   AuditLog::Open(arguments.Has(kAuditLog) ? arguments.Paths(kAuditLog).back()
                                                           : folder / "audit.jsonl",
                                  {{"actor", Actor()}, {"command", arguments.command()}}));
  RETURN_IF_ERROR(audit.Add("started"));
  ProvisionAttempt attempt{arguments, SetupIn(arguments, folder, scratch.path()), audit};
  attempt.setup.lock = lock.fd();
  absl::StatusOr<int> outcome = work(attempt);
  const std::string reason = WithoutApiKey(Message(outcome.status()));
  RETURN_IF_ERROR(outcome.ok() ? audit.Add("done") : audit.Add("stopped", {{"reason", reason}}));
  Say("The audit log ends with " + audit.LastHash());
  return outcome.ok() ? outcome : absl::Status(outcome.status().code(), reason);
}

absl::StatusOr<std::string> ProvisionAttempt::AllowedNetworks() const {
  const std::vector<std::string> entries = arguments.Words(kNetworks);
  const bool is_destroy = arguments.command() == "provision destroy";
  if (entries.empty() && !is_destroy)
    return Failure("set {} to the public networks of your operators and CI, with commas.",
                   kNetworks.variable);
  const auto merged = MergeAllowedNetworks(entries);
  if (is_destroy && (entries.empty() || !merged.ok())) return "";
  if (!merged.ok())
    return absl::Status(merged.status().code(),
                        kNetworks.variable + ": " + Message(merged.status()));
  return nlohmann::json(*merged).dump();
}

absl::Status ProvisionAttempt::ThroughGate(
    const std::function<absl::Status(const Terraform&, PlanGate&, std::vector<std::string>)>&
        work) {
  ASSIGN_OR_RETURN(std::vector<std::string> plan_arguments,
                   CheckPlanArguments(arguments.List(kPlanArguments)));
  ASSIGN_OR_RETURN(const double lifetime, arguments.Seconds(kExpiresIn, 1, 7 * 24));
  ASSIGN_OR_RETURN(setup.allowed_networks, AllowedNetworks());
  ASSIGN_OR_RETURN(std::vector<std::string> expected, ExpectedApprovers());
  const Terraform terraform(setup);
  RETURN_IF_ERROR(terraform.Init(/*with_backend=*/true));
  PlanGate gate(
      terraform, audit,
      {.approvers = setup.folder / "approvers",
       .evidence = arguments.Has(kEvidence) ? arguments.Paths(kEvidence).back() : fs::path(),
       .scratch = setup.scratch,
       .actor = Actor(),
       .expected_approvers = std::move(expected),
       .lifetime = absl::Seconds(lifetime),
       .allowed_networks = setup.allowed_networks,
       .check_place = CheckPlace,
       .say = Say});
  return work(terraform, gate, std::move(plan_arguments));
}

}  // namespace bench
