#pragma once

#include "controller/jobs/profile.h"

namespace bench {

// Refuses now what would else be refused after a long build, or would upset a runner. benchctl
// checks most of it too, but it is not the only possible client.
absl::Status CheckSubmission(const v1::Submission& submission, const Profile& profile,
                             bool is_shared);

// For a name that a client chooses and the database keeps.
absl::Status CheckKey(const char* what, const std::string& key);
// The part of that which is about numbers.
absl::Status CheckRanges(const v1::Settings& settings);

}  // namespace bench
