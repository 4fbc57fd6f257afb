#pragma once

#include <string>

#include "agent/build/builder.h"

namespace bench {

// What a job's own work adds to the sandbox of a harness (docs/own-work.md).
class SandboxAdditions {
 public:
  // Refuses a mount that is not there, before anything is built. No mount shows `state`.
  static absl::StatusOr<SandboxAdditions> Prepare(const v1::JobSpec& spec,
                                                  const v1::Secrets& secrets, const Cache& cache,
                                                  const fs::path& state);

  void AddTo(Sandbox& sandbox, const BuiltSide& built) const;
  // For each --copy, an empty stand-in within `scratch`, and the original to fill it from.
  absl::Status AddCopies(Sandbox& sandbox, const fs::path& scratch) const;
  // The side's harness command, after its variables and then `prelude`.
  std::string HarnessOf(const BuiltSide& built, const std::string& prelude = "") const;
  // Differs whenever the side's harness might write other fixtures. Empty without own work.
  std::string KeyOf(const BuiltSide& built) const;

 private:
  v1::Work work_;     // With its secrets.
  std::string salt_;  // Of this cache, so that no guess at a secret can be tried against a report.
  fs::path work_folder_;
  std::vector<fs::path> mounts_;
  std::vector<fs::path> hidden_;
  std::string stamp_of_mounts_;
};

}  // namespace bench
