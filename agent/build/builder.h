// Fetches and builds the sides of a job, or finds them in the cache (docs/architecture.md).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "agent/build/cache.h"
#include "agent/build/inventory.h"
#include "agent/job_context.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// What one recipe has made of a side.
struct BuiltSide {
  std::string role;  // "base" or "candidate".
  const v1::Side* side = nullptr;
  const v1::Recipe* recipe = nullptr;
  // Whether nothing untrusted had a hand in it: neither its commit, nor the base that seeded it.
  bool trusted = false;
  Sandbox sandbox;  // What all of its commands get: the profile's files, toolchain and limits.
  std::string deps_key;
  std::optional<fs::path> deps;
  std::string manifest;
  std::string key;
  fs::path out;  // Empty of files if the recipe has no `build`.
  std::string digest;
  bool is_cached = true;
  std::shared_ptr<const BuiltSide> added;  // By the side's adapter, if it has one.
};

class Builder {
 public:
  Builder(const JobContext& job, const Cache& cache, const Limits& limits)
      : job_(job), cache_(cache), limits_(limits) {}

  // For the candidate, `base` is the other side, whose dependencies it starts from.
  absl::StatusOr<BuiltSide> Build(const v1::Side& side, const BuiltSide* base);

 private:
  // `library` is the first stage, if this is the second. `base` is the same stage of the base.
  absl::Status BuildStage(BuiltSide& built, const BuiltSide* base, const BuiltSide* library);
  absl::Status Unpack(const std::string& tree, const fs::path& folder);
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
  // Of the cached build, unless there is none, or it is no longer what was built.
  std::optional<Inventory> RecallInventory(const BuiltSide& built);
  // Sets `built.out` and `built.is_cached`, and may narrow `built.key`.
  absl::StatusOr<Inventory> FindOrBuild(BuiltSide& built);

  const JobContext& job_;
  const Cache& cache_;
  const Limits& limits_;
  std::map<std::string, std::vector<fs::path>> toolchains_;  // By files and command.
  std::optional<TemporaryFolder> intermediates_;             // This side's copy of $BENCH_CACHE.
  // The base's, if only the candidate's benchmarks have made it untrusted.
  std::optional<TemporaryFolder> left_for_candidate_;
};

}  // namespace bench
