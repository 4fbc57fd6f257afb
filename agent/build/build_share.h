// How the runners of one job build each side once between them (docs/comparing.md). A runner claims
// a side, and hands over each stage of it as it is done. What it receives never enters its cache.
#pragma once

#include <list>

#include "agent/build/archives.h"
#include "agent/build/built_side.h"

namespace bench {

// In a job with one part, it has nothing, and takes nothing.
class BuildShare {
 public:
  static constexpr double kSecondsBetweenClaims = 0.25;
  enum class Piece { kDependencies, kBuild };

  BuildShare(const JobContext& job, const Cache& cache, const Archives& archives, int64_t max_bytes)
      : job_(job), cache_(cache), archives_(archives), max_bytes_(max_bytes) {}

  bool is_shared() const { return job_.part.count() > 1; }
  // Whether this runner may build that side. A claim lapses with its attempt.
  absl::StatusOr<bool> Claim(const std::string& role);
  // Whether all of the side was there at the last claim.
  bool IsComplete(const std::string& role, const v1::Side& side) const;

  // Fills in that piece of the stage, and gives whether another runner had made it.
  absl::StatusOr<bool> Take(Piece piece, BuiltSide& stage);
  // Waits for the base's dependencies. Aborted if their builder is lost, and this runner has taken
  // over its claim.
  absl::Status AwaitDependencies(BuiltSide& base);
  // Aborted if another runner was first, as after a restart of the controller.
  absl::Status Give(Piece piece, const BuiltSide& stage);

 private:
  const v1::BuildPiece* Find(const std::string& name) const;

  const JobContext& job_;
  const Cache& cache_;
  const Archives& archives_;
  int64_t max_bytes_;
  v1::SharedBuilds known_;
  std::list<TemporaryFolder> received_;
};

}  // namespace bench
