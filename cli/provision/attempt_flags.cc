#include "cli/provision/attempt_flags.h"

#include "base/signals.h"
#include "cli/options.h"
#include "cli/progress.h"

namespace bench {
namespace {

using namespace options;

const Option kDir{
    "--dir", "DIR",
    "The Terraform folder. Default: infra/vultr if\nit exists, else provisioning/terraform", "",
    "VULTR_TERRAFORM_DIR"};
const Option kProgram{"--terraform", "PROGRAM",
                      "The program to run. Default: tofu, or else\nterraform", "",
                      "DELTA_BENCH_TERRAFORM"};
const Option kAuditLog{"--audit-log", "FILE",
                       "Where each run is recorded. Default: audit.jsonl\nin the Terraform folder",
                       "", "DELTA_BENCH_AUDIT_LOG"};
const Option kEvidence{"--evidence", "FILE", "Where a request for approval goes", "",
                       "DELTA_BENCH_APPROVAL_EVIDENCE_FILE"};
const Option kExpiresIn{"--expires-in", "TIME", "How long a new request stays valid", "24h"};
const Option kNetworks{.names = "allowed_cidrs", .variable = kAllowedNetworksVariable};
const Option kPlanArguments{.names = "ARGUMENTS..."};

fs::path Folder(const Arguments& arguments) {
  if (arguments.Has(kDir)) return arguments.Paths(kDir).back();
  return fs::absolute(IsFolder("infra/vultr") ? "infra/vultr" : "provisioning/terraform");
}

}  // namespace

std::vector<Option> WithAttemptOptions(std::vector<Option> own) {
  own.insert(own.end(), {kDir, kProgram, kAuditLog, kNetworks, kFormat});
  return own;
}

std::vector<Option> WithGateOptions(std::vector<Option> own) {
  own.insert(own.end(), {kEvidence, kExpiresIn, kPlanArguments});
  return WithAttemptOptions(std::move(own));
}

bool NamesTerraformFolder(const Arguments& arguments) { return arguments.Has(kDir); }

AttemptSettings ReadAttemptSettings(const Arguments& arguments) {
  const std::string program = arguments.Text(kProgram);
  const fs::path folder = Folder(arguments);
  return {.command = arguments.command(),
          .terraform = {.program = program.find('/') == std::string::npos
                                       ? program
                                       : fs::absolute(program).string(),
                        .folder = folder,
                        .say = Say,
                        .cancelled = StopRequested},
          .audit_log =
              arguments.Has(kAuditLog) ? arguments.Paths(kAuditLog).back() : folder / "audit.jsonl",
          .allowed_networks = arguments.Words(kNetworks)};
}

absl::Status RunAttempt(const Arguments& arguments, const ProvisionAttempt::Work& work) {
  CatchStopSignals();
  return ProvisionAttempt::Run(ReadAttemptSettings(arguments), work);
}

absl::StatusOr<GateSettings> ReadGateSettings(const Arguments& arguments) {
  GateSettings settings;
  ASSIGN_OR_RETURN(settings.plan_arguments, CheckPlanArguments(arguments.List(kPlanArguments)));
  ASSIGN_OR_RETURN(const double lifetime, arguments.Seconds(kExpiresIn, 1, 7 * 24));
  settings.lifetime = absl::Seconds(lifetime);
  if (arguments.Has(kEvidence)) settings.evidence = arguments.Paths(kEvidence).back();
  return settings;
}

}  // namespace bench
