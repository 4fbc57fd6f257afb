// Which checks to make: those that a machine's owner set, and those that a job adds.
#pragma once

#include <set>

#include "proto/job.pb.h"
#include "security/mode/mode_files.h"

namespace bench {

// `own`, followed by the flags with which a job adds checks.
std::vector<Option> WithCheckRequestOptions(std::vector<Option> own);
absl::StatusOr<v1::CheckRequest> ReadCheckRequest(const Arguments& arguments);

struct CheckPlan {
  // `own`, followed by those flags, and by what only the machine's owner may set.
  static std::vector<Option> WithOptions(std::vector<Option> own);
  static absl::StatusOr<CheckPlan> Read(const Arguments& arguments);

  // Drops nothing: where the request expects another value, both are checked.
  void Add(const v1::CheckRequest& request);

  std::set<std::string> run_modes;
  bool no_public_ipv4 = false;
  std::set<std::string> egress_hashes;  // An empty one was not given, and fails.
  std::set<std::string> forbidden_processes;

  // For a request that names no value.
  std::string usual_run_mode;
  std::string usual_egress_hash;

  ModeFiles mode;
  fs::path policy_file;
};

}  // namespace bench
