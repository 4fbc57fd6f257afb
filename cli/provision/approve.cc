#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/provision/attempt_flags.h"
#include "provisioning/approvers.h"
#include "provisioning/plan_review.h"

namespace bench {
namespace {

using namespace options;

const Option kFile{
    .names = "FILE", .help = "The request, with FILE.plan beside it", .kind = kRequired};
const Option kAs{
    .names = "--as", .value_name = "NAME", .help = "Your name in `approvers`", .kind = kRequired};
const Option kKey{
    .names = "--key",
    .value_name = "SSH_KEY",
    .help = "Your private key, or your public key if\nssh-agent holds the private one",
    .kind = kRequired};
const Option kYes{.names = "--yes", .help = "Sign without asking", .kind = kSwitch};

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

absl::StatusOr<int> Approve(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  PlanReview review{.request_file = arguments.Paths(kFile).back(),
                    .key = arguments.Paths(kKey).back()};
  ASSIGN_OR_RETURN(review.approver, ReadName(arguments));
  review.confirm = [&](const std::string& summary) {
    if (output.is_json()) Say(summary);
    if (!output.is_json()) RETURN_IF_ERROR(Print(summary));
    return Confirm(arguments);
  };
  absl::StatusOr<fs::path> file;
  if (NamesTerraformFolder(arguments)) {
    RETURN_IF_ERROR(RunAttempt(arguments, [&](ProvisionAttempt& attempt) {
      return (file = review.SignIn(attempt)).status();
    }));
  } else {
    file = review.SignWithoutFolder(ReadAttemptSettings(arguments).terraform);
  }
  RETURN_IF_ERROR(file.status());
  return output.Confirm(fmt::format("Approved. Keep {} beside the request.", file->string()),
                        {{"approver", review.approver}, {"signature", *file}});
}

}  // namespace

CliCommand ProvisionApproveCommand() {
  return {{"provision approve", "Look at a request's plan, and sign it",
           WithAttemptOptions({kFile, kAs, kKey, kYes}),
           "  benchctl provision approve request.json --as NAME --key ~/.ssh/id_ed25519 \\\n"
           "    --dir provisioning/terraform"},
          Approve};
}

}  // namespace bench
