#include <nlohmann/json.hpp>

#include "base/folders.h"
#include "base/http_client.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/provision/attempt_flags.h"
#include "provisioning/key_rotation.h"

namespace bench {
namespace {

const Option kNewKeyFile{
    "--new-key-file", "FILE",
    "The file that gets the new key. A key that is\nalready in it is used instead"};
const Option kStoreWith{"--store-with", "COMMAND",
                        "A command that reads the new key from its input,\nand stores it for CI"};
const Option kOldKeyId{"--old-key-id", "ID",
                       "The id of the key to retire. Default: the one\nin the audit log", "",
                       "VULTR_API_KEY_ID"};
const Option kApiUrl{
    .names = "api_url", .fallback = "https://api.vultr.com", .variable = "VULTR_API_URL"};

absl::StatusOr<int> RotateKey(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  std::vector<std::string> left;
  RETURN_IF_ERROR(RunAttempt(arguments, [&](ProvisionAttempt& attempt) {
    RETURN_IF_ERROR(attempt.AllowedNetworks().status());
    if (!Origin::Of(arguments.Text(kApiUrl)).value_or(Origin()).IsFitForSecrets())
      return arguments.Refuse(kApiUrl, "an https URL");
    const KeyRotation rotation{.api_url = arguments.Text(kApiUrl),
                               .old_key = std::string(Trim(Variable("VULTR_API_KEY"))),
                               .old_key_id = arguments.Text(kOldKeyId),
                               .new_key_file = arguments.Has(kNewKeyFile)
                                                   ? arguments.Paths(kNewKeyFile).back()
                                                   : fs::path(),
                               .store_command = arguments.Text(kStoreWith),
                               .say = Say,
                               .cancelled = StopRequested};
    ASSIGN_OR_RETURN(left, rotation.Run(attempt.audit));
    return absl::OkStatus();
  }));
  return output.Confirm("api_acl_allowlist_ok=true\nLeft for you:\n- " + Join(left, "\n- "),
                        {{"left", left}});
}

}  // namespace

CliCommand ProvisionRotateKeyCommand() {
  return {{"provision rotate-key", "Replace the Vultr API key",
           WithAttemptOptions({kNewKeyFile, kStoreWith, kOldKeyId, kApiUrl}),
           "  benchctl provision rotate-key --new-key-file new.key \\\n"
           "    --store-with 'gh secret set VULTR_API_KEY --env provision'"},
          RotateKey};
}

}  // namespace bench
