// --env, --base-env and --candidate-env (docs/own-work.md).
#pragma once

#include "client/session.h"
#include "flags/command_line.h"

namespace bench {

namespace options {
inline const Option kEnv{.names = "--env",
                         .value_name = "KEY[=VALUE]",
                         .help =
                             "Set a variable for the work on both sides. Its\nvalue, by default "
                             "yours, is not stored or shown",
                         .kind = Option::Kind::kRepeated};
inline const Option kBaseEnv{.names = "--base-env",
                             .value_name = "KEY=VALUE",
                             .help = "Set one for the base alone. Reports show it",
                             .kind = Option::Kind::kRepeated};
inline const Option kCandidateEnv{.names = "--candidate-env",
                                  .value_name = "KEY=VALUE",
                                  .help = "The same, for the candidate alone",
                                  .kind = Option::Kind::kRepeated};
}  // namespace options

// Adds the variables to `work`. The values that must not be stored go to `hidden` instead.
absl::Status ReadVariables(const Arguments& arguments, v1::Work& work, v1::Secrets& hidden);

// `own`, followed by those flags, for a command that builds on an earlier job.
std::vector<Option> WithSecretOptions(std::vector<Option> own);
// Hands the session what those flags and the storage options give, and gives that job's report.
absl::StatusOr<v1::Report> GiveSecretsOfJob(const Arguments& arguments, Session& session,
                                            int64_t job);

}  // namespace bench
