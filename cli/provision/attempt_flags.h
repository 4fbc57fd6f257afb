// The flags that the `provision` commands share.
#pragma once

#include "flags/command_line.h"
#include "provisioning/attempt.h"

namespace bench {

// `own`, followed by the options that ReadAttemptSettings takes.
std::vector<Option> WithAttemptOptions(std::vector<Option> own);
AttemptSettings ReadAttemptSettings(const Arguments& arguments);
bool NamesTerraformFolder(const Arguments& arguments);
// With those settings. Ctrl-C stops it.
absl::Status RunAttempt(const Arguments& arguments, const ProvisionAttempt::Work& work);

// `own`, followed by those options, and the ones that ReadGateSettings takes.
std::vector<Option> WithGateOptions(std::vector<Option> own);
absl::StatusOr<GateSettings> ReadGateSettings(const Arguments& arguments);

}  // namespace bench
