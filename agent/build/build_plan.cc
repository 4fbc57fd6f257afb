#include "agent/build/build_plan.h"

#include "base/digest.h"

namespace bench {
namespace {

// Two commits with one tree build the same thing, but for the version that a build may stamp on it.
std::string SourceId(const v1::Side& side) {
  const bool is_commit = side.version().empty() && !side.tree().empty();
  return (is_commit ? "" : side.ref() + " " + side.commit()) + side.tree() +
         side.interpreter().SerializeAsString();
}

// The tree whose benchmark code the stage may take, if any.
std::string BenchmarksTree(const v1::JobSpec& spec, const BuiltSide& stage) {
  return stage.is_of_adapter() ? spec.benchmarks().tree() : "";
}

}  // namespace

bool HaveEqualSources(const v1::Side& one, const v1::Side& other) {
  return SourceId(one) == SourceId(other);
}

bool AwaitsDependencies(const BuiltSide& stage, const BuiltSide* base) {
  return base != nullptr && !base->deps && !base->recipe().fetch().empty() &&
         !HaveEqualSources(*base->side, *stage.side);
}

FetchPlan PlanFetch(const StageInputs& inputs, const BuiltSide& stage) {
  const v1::Side& side = *stage.side;
  const v1::Recipe& recipe = stage.recipe();
  const BuiltSide* base = inputs.base;
  const std::string benchmarks = BenchmarksTree(inputs.spec, stage);
  const bool fetches = !recipe.fetch().empty();
  const bool is_seeded =
      fetches && base != nullptr && base->deps && !HaveEqualSources(*base->side, side);

  FetchPlan plan;
  plan.sources_key =
      ContentKey({inputs.spec.scope(), SourceId(side), recipe.files_tree(), recipe.fetch(),
                  inputs.spec.settings().no_sandbox() ? "no sandbox" : "sandbox"});
  if (stage.is_of_adapter()) plan.sources_key = ContentKey({plan.sources_key, inputs.library->key});
  if (is_seeded && !base->trusted) plan.untrusted_seed = base->deps_key;
  plan.is_trusted = (stage.is_of_adapter() ? inputs.library->trusted : side.trusted()) &&
                    plan.untrusted_seed.empty();
  plan.inherits_intermediates =
      !plan.is_trusted && !benchmarks.empty() && side.tree() == benchmarks;
  if (fetches) {
    const std::string seed = is_seeded ? "seeded by\n" + base->manifest : "";
    plan.deps_key = ContentKey(
        {plan.sources_key, inputs.toolchain_stamp, seed + benchmarks, plan.untrusted_seed});
  }
  return plan;
}

BuildPlan PlanBuild(const StageInputs& inputs, const FetchPlan& fetch, const BuiltSide& fetched,
                    bool has_borrowed) {
  using enum BuildPlan::Intermediates;
  const bool has_untrusted_benchmarks = has_borrowed &&
                                        !BenchmarksTree(inputs.spec, fetched).empty() &&
                                        !inputs.spec.benchmarks().trusted();
  BuildPlan plan;
  // A manifest names the toolchain exactly. Without one, any change to the system counts.
  plan.key = ContentKey({fetch.sources_key, fetched.recipe().build(),
                         fetched.manifest.empty() ? inputs.toolchain_stamp : fetched.manifest,
                         has_untrusted_benchmarks ? fetched.deps_key : fetch.untrusted_seed});
  plan.is_trusted = fetched.trusted && !has_untrusted_benchmarks;
  plan.intermediates = plan.is_trusted ? kKeep : fetch.is_trusted ? kLeaveForCandidate : kDiscard;
  return plan;
}

}  // namespace bench
