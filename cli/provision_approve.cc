#include <absl/time/clock.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/utc.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/provision_attempt.h"
#include "provisioning/approvers.h"

namespace bench {
namespace {

using namespace options;

const Option kFile{
    .names = "FILE", .help = "The request, with FILE.plan beside it", .kind = kRequired};
const Option kAs{
    .names = "--as", .value_name = "NAME", .help = "Your name in `approvers`", .kind = kRequired};
const Option kKey{.names = "--key",
                  .value_name = "SSH_KEY",
                  .help = "Private, or public if ssh-agent has it",
                  .kind = kRequired};
const Option kYes{.names = "--yes", .help = "Don't ask", .kind = kSwitch};

absl::StatusOr<std::string> ReadName(const Arguments& arguments) {
  std::string name = NormalName(arguments.Text(kAs));
  if (IsMadeOf(name, "._@+-")) return name;
  return arguments.Refuse(kAs, "a name of letters, digits and ._@+-");
}

absl::Status Confirm(const Arguments& arguments) {
  if (arguments.Has(kYes)) return absl::OkStatus();
  Say("Type yes to approve.");
  std::string answer;
  std::getline(std::cin, answer);
  return NormalName(answer) == "yes" ? absl::OkStatus()
                                     : Failure("nothing was signed. Answer yes, or pass --yes.");
}

// Without `audit` there is no folder, and the signature is first checked when the plan is applied.
absl::StatusOr<int> Sign(const Arguments& arguments, const Terraform::Setup& setup,
                         AuditLog* audit) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const std::string name, ReadName(arguments));
  ASSIGN_OR_RETURN(const auto request, ApprovalRequest::Read(arguments.Paths(kFile).back()));
  if (!request)
    return BadInput("{} is missing or empty. Name the file that --evidence named.",
                    Quote(arguments.Text(kFile)));
  RETURN_IF_ERROR(request->CheckNotExpired(absl::Now()));
  if (name == NormalName(request->requester))
    return Failure("{} made this request, so two others must approve it.", Quote(name));
  ASSIGN_OR_RETURN(const std::string bytes, request->ReadPlan());
  const Terraform terraform(setup);
  if (audit != nullptr) RETURN_IF_ERROR(terraform.Init(/*with_backend=*/false));
  const absl::StatusOr<Plan> plan = terraform.Show(bytes);
  if (!plan.ok())
    return Failure(
        "{} Reading a plan takes the program's version that made it, and the providers of --dir.",
        Message(plan.status()));

  const std::string summary =
      fmt::format("{} asks to apply this to the state {} at serial {}, until {}:\n{}\n",
                  Quote(request->requester), Quote(request->state.lineage), request->state.serial,
                  UtcText(request->expiry), plan->Describe());
  if (output.is_json()) Say(summary);
  if (!output.is_json()) RETURN_IF_ERROR(Print(summary));
  RETURN_IF_ERROR(Confirm(arguments));
  if (setup.cancelled()) return Interrupted();
  ASSIGN_OR_RETURN(const std::string signature,
                   SignRequest(*request, arguments.Paths(kKey).back(), setup.scratch));
  if (audit != nullptr) {
    ASSIGN_OR_RETURN(const Approvers approvers,
                     Approvers::Load(setup.folder / "approvers", setup.scratch));
    const absl::StatusOr<std::string> key =
        approvers.Check(*request, name, signature, {request->requester});
    if (!key.ok()) return Failure("this approval would not count: {}", Message(key.status()));
    RETURN_IF_ERROR(audit->Add(
        "approved", {{"plan", request->plan_sha256}, {"approver", name}, {"key", *key}}));
  }
  const fs::path file = request->SignatureFile(name);
  RETURN_IF_ERROR(WriteFile(file, signature));
  return output.Confirm(fmt::format("Approved. Keep {} beside the request.", file.string()),
                        {{"approver", name}, {"signature", file}});
}

absl::StatusOr<int> Approve(const Arguments& arguments) {
  if (ProvisionAttempt::NamesFolder(arguments)) {
    return ProvisionAttempt::Run(arguments, [&](ProvisionAttempt& attempt) {
      return Sign(arguments, attempt.setup, &attempt.audit);
    });
  }
  // Never a folder that the requester could have named or sent: its providers would run here.
  ASSIGN_OR_RETURN(const TemporaryFolder empty, TemporaryFolder::Create(fs::temp_directory_path()));
  return Sign(arguments, ProvisionAttempt::SetupIn(arguments, empty.path(), empty.path()), nullptr);
}

}  // namespace

CliCommand ProvisionApproveCommand() {
  return {{"provision approve", "Look at a request's plan, and sign it",
           ProvisionAttempt::WithOptions({kFile, kAs, kKey, kYes}),
           "  benchctl provision approve request.json --as NAME --key ~/.ssh/id_ed25519 \\\n"
           "    --dir provisioning/terraform"},
          Approve};
}

}  // namespace bench
