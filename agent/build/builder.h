// Fetches and builds the sides of a job, or finds them in the cache (docs/architecture.md).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/build/build_plan.h"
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
  enum class RecipeCommand { kFetch, kBuild };

  // Builds the next side that it can, or waits a moment. Aborted if it should just be called
  // again.
  absl::Status Advance(std::optional<BuiltSide>& base, std::optional<BuiltSide>& candidate);
  // For the candidate, `base` is the other side, whose dependencies it starts from.
  absl::StatusOr<BuiltSide> Build(const v1::Side& side, const BuiltSide* base);
  // Carries out the plan of one stage. `base` and `library` are as in StageInputs.
  absl::Status MakeStage(BuiltSide& built, const BuiltSide* base, const BuiltSide* library);
  absl::Status ShareFilesAndToolchain(BuiltSide& built);
  // Lets the commands in `checkout` ask git, or two variables, for their commit. `history` must
  // last as long as they run.
  absl::Status ShareHistory(const v1::Side& side, const fs::path& checkout, const fs::path& history,
                            Sandbox& sandbox);
  // Sets `built.deps` and `built.manifest`, and gives whether this runner has supplied them.
  absl::StatusOr<bool> FindOrFetch(BuiltSide& built, const BuiltSide* base);
  absl::Status Fetch(const BuiltSide& built, const BuiltSide* base, const fs::path& deps);
  // Runs it in a fresh checkout, with $BENCH_CACHE and `folders`.
  absl::Status RunCommand(const BuiltSide& built, RecipeCommand which,
                          const std::vector<SharedFolder>& folders);
  absl::StatusOr<fs::path> Intermediates();
  // After a stage, or one that was cancelled.
  absl::Status ReleaseIntermediates(BuildPlan::Intermediates fate);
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

// Without its seconds.
v1::Build DescribeBuild(const BuiltSide& built);

}  // namespace bench
