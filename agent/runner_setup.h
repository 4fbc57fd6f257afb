// How an agent is set up, from its flags, variables and agent.yaml.
#pragma once

#include "agent/store/job_store.h"
#include "flags/command_line.h"
#include "security/pki/certificate.h"
#include "security/preflight/check_plan.h"
#include "security/sandbox/limits.h"

namespace bench {

struct RunnerSetup {
  // `own`, followed by the options that `Read` takes.
  static std::vector<Option> WithOptions(std::vector<Option> own);
  // All that an embedded agent and a remote one have in common.
  static absl::StatusOr<RunnerSetup> Read(const Arguments& arguments);

  fs::path cache;
  uint64_t max_cache_bytes = UINT64_MAX;
  // Shared by every agent on the machine. Builds hold it together, a measurement alone.
  fs::path machine_lock;
  uint64_t min_free_disk_bytes = 0;
  CheckPlan checks;
  Limits limits;
  std::optional<StoreGrant> storage;
  double clock_skew_seconds = 0;

  // An embedded agent serves one user, who gets its troubles from the job itself.
  bool is_embedded = false;
  fs::path state;
  absl::Status fault;  // Of its settings.
  KeyPair local_signer;
};

}  // namespace bench
