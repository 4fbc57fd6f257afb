// Folders as tar archives. Their content is untrusted, so tar runs in a sandbox.
#pragma once

#include "agent/build/cache.h"
#include "agent/job_context.h"
#include "security/sandbox/limits.h"

namespace bench {

class Archives {
 public:
  enum class Times {
    kNow,  // So that no build tool can take a source for older than another commit's objects.
    kKept,
  };

  Archives(const JobContext& job, const Cache& cache, const Limits& limits)
      : job_(job), cache_(cache), limits_(limits) {}

  // Downloads what `id` names, as the call GetTree takes it.
  absl::Status Unpack(const std::string& id, const fs::path& folder,
                      Times times = Times::kNow) const;
  // Sends the folder to the controller as that piece.
  absl::Status Upload(const fs::path& folder, v1::BuildPiece piece) const;

 private:
  absl::Status RunTar(const std::string& title, const std::string& flags, const fs::path& folder,
                      const fs::path& archive_folder, bool creates) const;

  const JobContext& job_;
  const Cache& cache_;
  Limits limits_;
};

}  // namespace bench
