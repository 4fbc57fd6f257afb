// The flags for a user's own work (docs/own-work.md).
#pragma once

#include "client/session.h"
#include "flags/command_line.h"

namespace bench {

namespace options {
inline const Option kBuild{
    "--build", "TEXT",
    "Build the repository with this command, and\nuse no profile (--project any)"};
}  // namespace options

// `own`, followed by those flags.
std::vector<Option> WithWorkOptions(std::vector<Option> own);

// Work of the user's own, with no --project, may be about the repository that the user is in, or
// that --repo names. `refs` are the command's versions.
void InferProject(const Arguments& arguments, const std::vector<std::string>& refs,
                  v1::ProjectChoice& choice);

// Sets the request's work, once it has its project. Reads the scripts, and masks the secrets.
absl::Status ReadWork(const Arguments& arguments, JobRequest& request);

// To be called once the refs are set: one such as wheel:PATH may be relative to this folder.
void NoteFolderForFileRefs(v1::Submission& submission);

}  // namespace bench
