// An S3 server on loopback, for a job that asks for a distant store and has none.
#pragma once

#include "agent/build/cache.h"
#include "agent/job_context.h"
#include "security/object_store/options.h"
#include "security/sandbox/sandboxed_process.h"

namespace bench {

// The server ends with this object, and its tables are removed.
struct StoreServer {
  // Fetches the program, the first time.
  static absl::StatusOr<StoreServer> Start(const JobContext& job, const Cache& cache);

  StorageOptions options;  // All that reaches it, with a key that only this job has.
  TemporaryFolder data;
  std::unique_ptr<SandboxedProcess> process;
};

}  // namespace bench
