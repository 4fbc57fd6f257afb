// Fetches and builds the sides of a job, or finds them in the cache (docs/architecture.md).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/build/build_share.h"
#include "agent/build/inventory.h"

namespace bench {

class Builder {
 public:
  struct Sides {
    BuiltSide base;
    std::optional<BuiltSide> candidate;
  };

  Builder(const JobContext& job, const Cache& cache, const Limits& limits);

  // What it gives may lie in folders of this object.
  absl::StatusOr<Sides> BuildSides();

 private:
  // Takes the next step that there is, or waits a moment. Aborted if it should just be called
  // again.
  absl::Status Advance(std::optional<BuiltSide>& base, std::optional<BuiltSide>& candidate);
  // For the candidate, `base` is the other side, whose dependencies it starts from.
  absl::StatusOr<BuiltSide> Build(const v1::Side& side, const BuiltSide* base);
  // `library` is the first stage, if this is the second. `base` is the same stage of the base.
  absl::Status BuildStage(BuiltSide& built, const BuiltSide* base, const BuiltSide* library);
  absl::Status ShareFilesAndToolchain(BuiltSide& built);
  // Lets the commands in `checkout` ask git, or two variables, for their commit. `history` must
  // last as long as they run.
  absl::Status ShareHistory(const v1::Side& side, const fs::path& checkout, const fs::path& history,
                            Sandbox& sandbox);
  absl::Status Fetch(const BuiltSide& built, const BuiltSide* base, const fs::path& deps);
  // Runs `script` in a fresh checkout, with $BENCH_CACHE and `folders`.
  absl::Status RunStep(const BuiltSide& built, const std::string& step, const std::string& script,
                       const std::vector<SharedFolder>& folders);
  absl::StatusOr<fs::path> Intermediates();
  // After a stage, or one that was cancelled.
  absl::Status KeepIntermediates();
  // Of the cached build, unless there is none, or it is no longer what was built.
  std::optional<Inventory> RecallInventory(const BuiltSide& built);
  // Sets `built.out` and `built.is_cached`, and may narrow `built.key`.
  absl::StatusOr<Inventory> FindOrBuild(BuiltSide& built);

  const JobContext& job_;
  const Cache& cache_;
  const Limits& limits_;
  Archives archives_;
  BuildShare share_;
  std::map<std::string, std::vector<fs::path>> toolchains_;  // By files and command.
  std::optional<TemporaryFolder> intermediates_;             // This side's copy of $BENCH_CACHE.
  // The base's, if only the candidate's benchmarks have made it untrusted.
  std::optional<TemporaryFolder> left_for_candidate_;
};

}  // namespace bench
