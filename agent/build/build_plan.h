// Whom a stage of a build trusts, and under which keys it is cached (docs/architecture.md). These
// functions do no I/O. What a fetch finds bears on the build, so the plan has two halves.
#pragma once

#include <string>

#include "agent/build/built_side.h"

namespace bench {

// Equal sources are one build.
bool HaveEqualSources(const v1::Side& one, const v1::Side& other);

// Whether `stage` has to wait for the dependencies of a base that another runner builds.
bool AwaitsDependencies(const BuiltSide& stage, const BuiltSide* base);

struct StageInputs {
  const v1::JobSpec& spec;
  const BuiltSide* base;     // The same stage of the base, for the candidate.
  const BuiltSide* library;  // The project's stage of this side, for the adapter's.
  std::string toolchain_stamp;
};

struct FetchPlan {
  std::string sources_key;
  std::string deps_key;  // Empty if there is nothing to fetch.
  // The key of the base's dependencies, if those are untrusted and this stage starts from them.
  std::string untrusted_seed;
  bool is_trusted = false;
  // Whether it starts from the $BENCH_CACHE that the base has left for it.
  bool inherits_intermediates = false;
};
FetchPlan PlanFetch(const StageInputs& inputs, const BuiltSide& stage);

struct BuildPlan {
  // What becomes of the stage's copy of $BENCH_CACHE.
  enum class Intermediates { kKeep, kLeaveForCandidate, kDiscard };

  std::string key;
  bool is_trusted = false;
  Intermediates intermediates = Intermediates::kDiscard;
};
// `fetched` has the trust, key and manifest of its dependencies, which another runner may have
// made. `has_borrowed` says whether those hold benchmark code of the candidate's.
BuildPlan PlanBuild(const StageInputs& inputs, const FetchPlan& fetch, const BuiltSide& fetched,
                    bool has_borrowed);

}  // namespace bench
