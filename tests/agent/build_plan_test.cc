#include "agent/build/build_plan.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

enum class OtherSide { kNone, kTrusted, kUntrusted };

struct PlannedStage {
  const char* name;
  BuildStage stage = BuildStage::kProject;
  const char* tree = "own";
  OtherSide base = OtherSide::kNone;
  bool is_trusted = false;  // The commit or, for an adapter, the project's build.
  OtherSide benchmarks = OtherSide::kNone;
  bool has_borrowed = false;
  bool no_sandbox = false;
  const char* fetch = "fetch";
  const char* manifest = "manifest";

  bool inherits_intermediates = false;
  bool stays_trusted = false;
  BuildPlan::Intermediates intermediates = BuildPlan::Intermediates::kDiscard;
  // Other keys would make every runner fetch and build everything again.
  const char* deps_key;
  const char* key;
};

void ExpectPlan(const PlannedStage& row) {
  SCOPED_TRACE(row.name);
  const bool is_of_adapter = row.stage == BuildStage::kAdapter;
  auto spec = FromText<v1::JobSpec>("scope: 'scope' base { tree: 'base' }");
  spec.mutable_settings()->set_no_sandbox(row.no_sandbox);
  if (row.benchmarks != OtherSide::kNone) spec.mutable_benchmarks()->set_tree("candidate");
  if (row.benchmarks == OtherSide::kTrusted) spec.mutable_benchmarks()->set_trusted(true);
  v1::Side side;
  side.set_tree(row.tree);
  side.set_trusted(is_of_adapter || row.is_trusted);
  v1::Recipe& recipe = is_of_adapter ? *side.mutable_adapter() : *side.mutable_recipe();
  recipe = FromText<v1::Recipe>("files_tree: 'files' build: 'build'");
  recipe.set_fetch(row.fetch);
  const BuiltSide base{.side = &spec.base(),
                       .trusted = row.base == OtherSide::kTrusted,
                       .deps_key = "base's deps",
                       .deps = "/deps",
                       .manifest = "base's manifest"};
  const BuiltSide library{.trusted = row.is_trusted, .key = "library"};
  const StageInputs inputs{spec, row.base == OtherSide::kNone ? nullptr : &base,
                           is_of_adapter ? &library : nullptr, "stamp"};

  BuiltSide stage{.side = &side, .stage = row.stage};
  const FetchPlan fetch = PlanFetch(inputs, stage);
  EXPECT_EQ(fetch.deps_key, row.deps_key);
  EXPECT_EQ(fetch.inherits_intermediates, row.inherits_intermediates);
  stage.trusted = fetch.is_trusted;
  stage.deps_key = fetch.deps_key;
  stage.manifest = row.manifest;
  const BuildPlan build = PlanBuild(inputs, fetch, stage, row.has_borrowed);
  EXPECT_EQ(build.key, row.key);
  EXPECT_EQ(build.is_trusted, row.stays_trusted);
  EXPECT_EQ(build.intermediates, row.intermediates);
}

TEST(BuildPlan, TrustAndKeysFollowFromWhatAStageStartsFrom) {
  using enum BuildStage;
  using enum OtherSide;
  using enum BuildPlan::Intermediates;
  const std::vector<PlannedStage> rows = {
      {.name = "a trusted base",
       .is_trusted = true,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "856f2342989c0e7094e05ff8a7091b9d",
       .key = "fae2af57d2dc941901074b15ba5c4e5f"},
      {.name = "an untrusted base",
       .deps_key = "856f2342989c0e7094e05ff8a7091b9d",
       .key = "fae2af57d2dc941901074b15ba5c4e5f"},
      {.name = "no manifest",
       .manifest = "",
       .deps_key = "856f2342989c0e7094e05ff8a7091b9d",
       .key = "ce6089011953b27006f247d1ad2e3286"},
      {.name = "nothing to fetch",
       .base = kUntrusted,
       .is_trusted = true,
       .fetch = "",
       .manifest = "",
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "",
       .key = "1ffde16fd4d499e71da4893166aaf7ab"},
      {.name = "no sandbox",
       .no_sandbox = true,
       .deps_key = "c551a32a5dacdb9bf10adba6974757e0",
       .key = "534deb2399ffb0e792d0f68da2d6bbba"},
      {.name = "seeded by a trusted base",
       .base = kTrusted,
       .is_trusted = true,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "a303d3cdfe4dc9180cfae487407e4144",
       .key = "fae2af57d2dc941901074b15ba5c4e5f"},
      {.name = "seeded by an untrusted base",
       .base = kUntrusted,
       .is_trusted = true,
       .deps_key = "ea37907c74ad1aad298138dd02601edb",
       .key = "f4bc283226710bc65aa1944af96a9496"},
      {.name = "the base's own sources",
       .tree = "base",
       .base = kUntrusted,
       .is_trusted = true,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "5061f23fd9add8b27ef11e4fff25ea6a",
       .key = "b2c2af77fb2cbbfcf9a153659050e65f"},
      {.name = "an adapter on an untrusted build",
       .stage = kAdapter,
       .deps_key = "640fa729e00af1f7bab833e4ac6e589f",
       .key = "c9a96d39b9cb4c582254cb7dd6485434"},
      {.name = "borrows trusted benchmarks",
       .stage = kAdapter,
       .is_trusted = true,
       .benchmarks = kTrusted,
       .has_borrowed = true,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "232e3ab000db640ad763eaf7a056729c",
       .key = "c9a96d39b9cb4c582254cb7dd6485434"},
      {.name = "borrows untrusted benchmarks",
       .stage = kAdapter,
       .is_trusted = true,
       .benchmarks = kUntrusted,
       .has_borrowed = true,
       .intermediates = kLeaveForCandidate,
       .deps_key = "232e3ab000db640ad763eaf7a056729c",
       .key = "51364df60f54a2e9fdac3d9f527d2c00"},
      {.name = "has the same benchmarks",
       .stage = kAdapter,
       .is_trusted = true,
       .benchmarks = kUntrusted,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "232e3ab000db640ad763eaf7a056729c",
       .key = "c9a96d39b9cb4c582254cb7dd6485434"},
      {.name = "only an adapter borrows",
       .is_trusted = true,
       .benchmarks = kUntrusted,
       .has_borrowed = true,
       .stays_trusted = true,
       .intermediates = kKeep,
       .deps_key = "856f2342989c0e7094e05ff8a7091b9d",
       .key = "fae2af57d2dc941901074b15ba5c4e5f"},
      {.name = "the benchmarks' untrusted owner",
       .stage = kAdapter,
       .tree = "candidate",
       .base = kUntrusted,
       .benchmarks = kUntrusted,
       .inherits_intermediates = true,
       .deps_key = "b88c152538f97fb162ee90ef335526b5",
       .key = "f8251538a5efdc97849077ca8769ba08"},
  };
  for (const PlannedStage& row : rows) ExpectPlan(row);
}

TEST(BuildPlan, OnlyOtherSourcesWaitForDependenciesThatAreStillToCome) {
  const auto fetching = FromText<v1::Side>("tree: 'base' recipe { fetch: 'fetch' }");
  const auto plain = FromText<v1::Side>("tree: 'base'");
  const auto changed = FromText<v1::Side>("tree: 'candidate'");
  const BuiltSide unfetched{.side = &fetching};
  const BuiltSide fetched{.side = &fetching, .deps = "/deps"};
  const BuiltSide without_fetch{.side = &plain};
  EXPECT_TRUE(AwaitsDependencies({.side = &changed}, &unfetched));
  EXPECT_FALSE(AwaitsDependencies({.side = &fetching}, &unfetched));
  EXPECT_FALSE(AwaitsDependencies({.side = &changed}, &fetched));
  EXPECT_FALSE(AwaitsDependencies({.side = &changed}, &without_fetch));
  EXPECT_FALSE(AwaitsDependencies({.side = &changed}, nullptr));
}

}  // namespace
}  // namespace bench
