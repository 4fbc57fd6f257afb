// From flags to what the controller is asked.
#pragma once

#include "client/session.h"
#include "flags/command_line.h"

namespace bench {

// `own`, followed by the options of every command that builds something.
std::vector<Option> WithBuildOptions(std::vector<Option> own);

// `own`, followed by those, and the options of a job that may go to a runner elsewhere.
std::vector<Option> WithQueueOptions(std::vector<Option> own);

v1::ProjectChoice ReadProject(const Arguments& arguments);
// The project that --project names, also one that has only results left. Empty without that flag.
absl::StatusOr<std::string> ReadProjectFilter(const Arguments& arguments, Session& session);
// The same, but only from the flag. The variable is a default for what to measure, and must not
// hide other projects' jobs from a query, or keep them from being named.
absl::StatusOr<std::string> ReadProjectFlag(const Arguments& arguments, Session& session);
absl::StatusOr<v1::Settings> ReadSettings(const Arguments& arguments);
// The base is BASE or REF.
absl::StatusOr<JobRequest> ReadJobRequest(const Arguments& arguments, v1::JobKind kind,
                                          std::vector<std::string> other_refs = {});
absl::StatusOr<int64_t> ReadJobId(const Arguments& arguments, const Option& option);

// The working copy that stands in for --repo, or an empty path.
std::string CheckoutFolder(const Arguments& arguments);

}  // namespace bench
