// Which checks to make: those that a machine's owner set, and those that a job adds.
#pragma once

#include <set>

#include "proto/job.pb.h"
#include "security/mode/mode_files.h"

namespace bench {

struct CheckPlan {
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
