#include "agent/build/builder.h"

#include "base/digest.h"
#include "base/pause.h"
#include "base/text.h"
#include "proto/work.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

constexpr const char* kIntermediates = "intermediates";
constexpr const char* kInventories = "inventories";
constexpr const char* kBuilds = "builds";

// An adapter's `fetch` makes this if it has taken code from $BENCH_CANDIDATE.
constexpr const char* kBorrowed = "borrowed";
// Its `build` makes this if it had to do without that code.
constexpr const char* kOwnBenchmarks = "own-benchmarks";
// A `build` makes this in $BENCH_CACHE if what it has there is sound at any moment.
constexpr const char* kResumable = "resumable";

// Changes when a toolchain or a system program is installed or replaced. A package keeps its files'
// times, so CI machines that install the same ones have the same stamp.
std::string ToolchainStamp(std::vector<fs::path> toolchains) {
  toolchains.insert(toolchains.end(), {"/usr", "/usr/local"});
  std::set<std::string> programs;
  for (const fs::path& toolchain : toolchains) {
    std::error_code ignored;
    for (const fs::directory_entry& program : fs::directory_iterator(toolchain / "bin", ignored)) {
      programs.insert(fmt::format("{} {} {}", program.path().string(), program.file_size(ignored),
                                  program.last_write_time(ignored).time_since_epoch().count()));
    }
  }
  return Sha256(Join({programs.begin(), programs.end()}, "\n"));
}

// Not its whole prefix, which may be the user's home.
void ShareInterpreter(const v1::Interpreter& python, Sandbox& sandbox) {
  sandbox.variables["BENCH_PYTHON"] = python.path();
  const fs::path prefix = python.prefix();
  for (const fs::path& part : {fs::path(python.path()), prefix / "lib", prefix / "lib64",
                               prefix / "include", prefix / "ssl"}) {
    if (Exists(part) && RelativeTo(part, "/usr").empty()) sandbox.mounts.push_back(part);
  }
}

// The report will say that the side had them.
absl::Status CheckPatchesWereUsed(const v1::Work::OfSide& wanted, const v1::Build& build) {
  const std::vector<std::string> lines = Split(build.manifest(), '\n');
  for (const std::string& patch : wanted.patches()) {
    const std::string name = patch.substr(0, patch.find('='));
    if (std::ranges::count(lines, name + " patched") > 0) continue;
    return BadInput(
        "the patch of {} would have no effect, since that side is not built by Cargo. Name a "
        "commit "
        "or a crate, and not a wheel.",
        Quote(name));
  }
  return absl::OkStatus();
}

std::string NameOf(const BuiltSide& built) {
  return fmt::format("the {} ({})", built.role(), built.side->ref());
}

// Stands for a base that another runner builds.
BuiltSide Unbuilt(const v1::Side& base) {
  BuiltSide built{.side = &base};
  built.added =
      std::make_shared<BuiltSide>(BuiltSide{.side = &base, .stage = BuildStage::kAdapter});
  return built;
}

// Only measured processes are pinned.
Limits OnAnyCpu(Limits limits) {
  limits.cpus = {};
  return limits;
}

bool IsStampedWith(const v1::Side& side, const fs::path& out, const Cancelled& cancelled) {
  constexpr size_t kShortestId = 7;
  if (side.description().empty()) return false;
  const auto found =
      Run({{"grep", "--recursive", "--devices=skip", "--quiet", "--fixed-strings", "-e",
            side.commit().substr(0, kShortestId), "-e", side.description(), out},
           Environment{{"LC_ALL", "C"}}},
          cancelled);
  return !found.ok() || found->succeeded();
}

absl::StatusOr<std::string> ReadManifest(const fs::path& deps) {
  const fs::path path = deps / "manifest";
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status)) return "";
  absl::StatusOr<std::string> manifest =
      fs::is_regular_file(status) ? ReadFile(path, kMiB) : absl::UnknownError("");
  if (!manifest.ok()) return Failure("$BENCH_DEPS/manifest must be a plain file of at most 1 MiB.");
  return manifest;
}

}  // namespace

Builder::Builder(const JobContext& job, const Cache& cache, const Limits& limits)
    : job_(job),
      cache_(cache),
      limits_(limits),
      archives_(job, cache, OnAnyCpu(limits)),
      share_(job, cache, archives_, limits.disk_bytes) {}

absl::Status Builder::ShareFilesAndToolchain(BuiltSide& built) {
  const v1::Recipe& recipe = built.recipe();
  built.sandbox.isolated = !job_.settings().no_sandbox();
  built.sandbox.limits = limits_;
  if (!built.side->version().empty()) {
    built.sandbox.variables = {{"BENCH_VERSION", built.side->version()},
                               {"BENCH_DIGEST", built.side->commit()}};
  }
  built.sandbox.variables["BENCH_PYTHON"] = "/usr/bin/python3";
  if (built.side->has_interpreter()) ShareInterpreter(built.side->interpreter(), built.sandbox);
  if (!recipe.files_tree().empty()) {
    ASSIGN_OR_RETURN(built.files,
                     cache_.FindOrMake("files", recipe.files_tree(), [&](auto& folder) {
                       return archives_.Unpack(recipe.files_tree(), folder);
                     }));
    built.sandbox.folders.push_back({"BENCH_FILES", built.files});
  }
  if (recipe.toolchain().empty()) return absl::OkStatus();

  const auto [known, is_new] = toolchains_.try_emplace(recipe.files_tree() + recipe.toolchain());
  if (is_new) {
    ASSIGN_OR_RETURN(known->second,
                     FindToolchains(recipe.toolchain(), built.files, job_.cancelled));
  }
  built.sandbox.toolchains = known->second;
  return absl::OkStatus();
}

absl::Status Builder::ShareHistory(const v1::Side& side, const fs::path& checkout,
                                   const fs::path& history, Sandbox& sandbox) {
  if (side.description().empty()) return absl::OkStatus();
  sandbox.variables["BENCH_COMMIT"] = side.commit();
  sandbox.variables["BENCH_DESCRIBE"] = side.description();
  // Outside the checkout, so that a build which copies its sources does not copy its commit too.
  const SharedFolder& shared =
      sandbox.folders.emplace_back(SharedFolder{"BENCH_GIT", history, true});
  RETURN_IF_ERROR(WriteFile(checkout / ".git", "gitdir: " + InsidePath(sandbox, shared) + "\n"));
  return archives_.Unpack(side.commit(), history);
}

// A copy, so that a failed or untrusted build leaves nothing for the next one.
absl::StatusOr<fs::path> Builder::Intermediates() {
  if (intermediates_) return intermediates_->path();
  ASSIGN_OR_RETURN(TemporaryFolder copy, cache_.NewFolder());
  if (const auto kept = cache_.Find(kIntermediates, job_.spec.scope())) {
    ASSIGN_OR_RETURN(
        const Completed copied,
        Run({{"cp", "--archive", "--reflink=auto", *kept / ".", copy.path()}}, job_.cancelled));
    if (!copied.succeeded()) return Outage("cannot copy the build cache: {}", copied.errors);
  }
  return intermediates_.emplace(std::move(copy)).path();
}

absl::Status Builder::ReleaseIntermediates(BuildPlan::Intermediates fate) {
  using enum BuildPlan::Intermediates;
  std::optional<TemporaryFolder> used = std::exchange(intermediates_, std::nullopt);
  if (fate == kLeaveForCandidate) {
    left_for_candidate_ = std::move(used);
  } else if (used && fate == kKeep) {
    return cache_.Keep(kIntermediates, job_.spec.scope(), *std::move(used)).status();
  } else if (used) {
    cache_.Discard(*std::move(used));
  }
  return absl::OkStatus();
}

absl::Status Builder::RunCommand(const BuiltSide& built, RecipeCommand which,
                                 const std::vector<SharedFolder>& folders) {
  const bool is_fetch = which == RecipeCommand::kFetch;
  const std::string verb = is_fetch ? "fetch" : "build";
  const std::string& script = is_fetch ? built.recipe().fetch() : built.recipe().build();
  const std::string name = NameOf(built);
  const std::string phase = fmt::format("{}ing {}", verb, name);
  job_.journal.SetProgress(phase, "");
  ASSIGN_OR_RETURN(const fs::path intermediates, Intermediates());
  ASSIGN_OR_RETURN(const TemporaryFolder checkout, cache_.NewFolder());
  ASSIGN_OR_RETURN(const TemporaryFolder history, cache_.NewFolder());

  Sandbox sandbox = built.sandbox;
  sandbox.network = is_fetch;
  sandbox.limits = OnAnyCpu(limits_);
  sandbox.folders.insert(sandbox.folders.begin(), {{"BENCH_SRC", checkout.path(), true},
                                                   {"BENCH_CACHE", intermediates, true}});
  sandbox.folders.insert(sandbox.folders.end(), folders.begin(), folders.end());
  RETURN_IF_ERROR(ShareHistory(*built.side, checkout.path(), history.path(), sandbox));
  if (!built.side->tree().empty())
    RETURN_IF_ERROR(archives_.Unpack(built.side->tree(), checkout.path()));
  const Script command{fmt::format("the {} of {}", verb, name),
                       script,
                       {},
                       job_.settings().step_timeout_seconds(),
                       [&](const std::string& what) { job_.journal.NoteIncident(what); }};
  const std::string source = built.role() + " " + verb;
  // A build from cold says nothing about one that starts from intermediate files.
  const bool is_warm = cache_.Find(kIntermediates, job_.spec.scope()).has_value();
  const std::string kind = ContentKey({job_.spec.scope(), script, is_warm ? "warm" : "cold"});
  const double expected_seconds = cache_.RecallSeconds(kind).value_or(0);
  const Stopwatch running;
  job_.journal.SetProgress(phase, "", expected_seconds);
  RETURN_IF_ERROR(RunScript(sandbox, command, job_.cancelled, [&](const auto& line) {
    job_.journal.Log(source, line.text);
    job_.journal.SetProgress(phase, line.text, expected_seconds - running.Seconds());
    return absl::OkStatus();
  }));
  cache_.NoteSeconds(kind, running.Seconds());
  return absl::OkStatus();
}

absl::Status Builder::Fetch(const BuiltSide& built, const BuiltSide* base, const fs::path& deps) {
  std::vector<SharedFolder> folders = {{"BENCH_DEPS", deps, true}};
  if (base != nullptr && base->deps) folders.push_back({"BENCH_BASE_DEPS", *base->deps});
  ASSIGN_OR_RETURN(const TemporaryFolder benchmarks, cache_.NewFolder());
  if (built.is_of_adapter() && job_.spec.has_benchmarks()) {
    RETURN_IF_ERROR(archives_.Unpack(job_.spec.benchmarks().tree(), benchmarks.path()));
    folders.push_back({"BENCH_CANDIDATE", benchmarks.path()});
  }
  for (int attempt = 1;; ++attempt) {
    absl::Status fetched = RunCommand(built, RecipeCommand::kFetch, folders);
    if (fetched.ok()) return ReadManifest(deps).status();
    if (!absl::IsFailedPrecondition(fetched) || attempt >= job_.settings().fetch_attempts()) {
      return fetched;
    }
    job_.journal.Log("agent", "the fetch failed, and is tried again");
    intermediates_.reset();
    RETURN_IF_ERROR(RemoveTree(deps));
    RETURN_IF_ERROR(MakeFolders(deps));
    RETURN_IF_ERROR(Pause(job_.settings().fetch_retry_delay_seconds(), job_.cancelled));
  }
}

std::optional<Inventory> Builder::RecallInventory(const BuiltSide& built) {
  const std::optional<fs::path> out = cache_.Find(kBuilds, built.key);
  std::vector<std::string> note = Split(cache_.Recall(kInventories, built.key), '\n');
  if (!out || note.size() < 2) return std::nullopt;
  note.resize(3);
  const Inventory noted{note[1], note[2]};
  // Hashing both builds for every job would take seconds.
  if (note[0] == Inventory::Stamp(*out)) return noted;
  const auto now = Inventory::Take(*out, "", limits_.disk_bytes, job_.cancelled);
  if (now.ok() && now->digest == noted.digest) return noted;
  job_.journal.Log("agent", fmt::format("the cached {} has been altered", built.role()));
  return std::nullopt;
}

absl::StatusOr<Inventory> Builder::FindOrBuild(BuiltSide& built) {
  // A build that holds its commit's id or version serves only that commit.
  const std::string stamped_key =
      ContentKey({built.key, built.side->commit(), built.side->description()});
  if (cache_.Find(kBuilds, stamped_key)) built.key = stamped_key;
  const std::optional<Inventory> recalled = RecallInventory(built);
  built.is_cached = recalled || built.recipe().build().empty();
  if (recalled) {
    built.out = cache_.Find(kBuilds, built.key).value();
    return *recalled;
  }
  ASSIGN_OR_RETURN(TemporaryFolder out, cache_.NewFolder());
  std::vector<SharedFolder> folders = {{"BENCH_OUT", out.path(), true}};
  if (built.deps) folders.push_back({"BENCH_DEPS", *built.deps});
  if (!built.recipe().build().empty()) {
    const absl::Status ran = RunCommand(built, RecipeCommand::kBuild, folders);
    if (absl::IsCancelled(ran) && built.trusted && intermediates_ &&
        Exists(intermediates_->path() / kResumable))
      ReleaseIntermediates(BuildPlan::Intermediates::kKeep).IgnoreError();
    RETURN_IF_ERROR(ran);
  }
  ASSIGN_OR_RETURN(Inventory inventory, Inventory::Take(out.path(), "the build of " + NameOf(built),
                                                        limits_.disk_bytes, job_.cancelled));
  if (IsStampedWith(*built.side, out.path(), job_.cancelled)) built.key = stamped_key;
  RETURN_IF_ERROR(cache_.Note(
      kInventories, built.key,
      Join({Inventory::Stamp(out.path()), inventory.digest, inventory.incident}, "\n")));
  ASSIGN_OR_RETURN(built.out, cache_.Keep(kBuilds, built.key, std::move(out)));
  return inventory;
}

absl::StatusOr<bool> Builder::FindOrFetch(BuiltSide& built, const BuiltSide* base) {
  if (built.recipe().fetch().empty()) return false;
  // A runner that takes over the base must keep to what the candidate has started from.
  ASSIGN_OR_RETURN(const bool are_given, share_.Take(BuildShare::Piece::kDependencies, built));
  if (!are_given) {
    ASSIGN_OR_RETURN(built.deps, cache_.FindOrMake("deps", built.deps_key, [&](auto& folder) {
      return Fetch(built, base, folder);
    }));
  }
  ASSIGN_OR_RETURN(built.manifest, ReadManifest(*built.deps));
  return !are_given;
}

absl::Status Builder::MakeStage(BuiltSide& built, const BuiltSide* base, const BuiltSide* library) {
  RETURN_IF_ERROR(ShareFilesAndToolchain(built));
  if (library != nullptr) built.sandbox.folders.push_back({"BENCH_LIBRARY", library->out});
  ASSIGN_OR_RETURN(const bool is_built_elsewhere, share_.Take(BuildShare::Piece::kBuild, built));
  if (is_built_elsewhere) return absl::OkStatus();
  BuiltSide base_elsewhere;
  if (AwaitsDependencies(built, base)) {
    RETURN_IF_ERROR(share_.AwaitDependencies(base_elsewhere = *base));
    base = &base_elsewhere;
  }

  const StageInputs inputs{job_.spec, base, library, ToolchainStamp(built.sandbox.toolchains)};
  const FetchPlan fetch = PlanFetch(inputs, built);
  built.trusted = fetch.is_trusted;
  built.deps_key = fetch.deps_key;
  if (fetch.inherits_intermediates)
    intermediates_ = std::exchange(left_for_candidate_, std::nullopt);
  ASSIGN_OR_RETURN(const bool has_own_deps, FindOrFetch(built, base));

  const BuildPlan plan =
      PlanBuild(inputs, fetch, built, built.deps && Exists(*built.deps / kBorrowed));
  built.trusted = plan.is_trusted;
  built.key = plan.key;
  if (has_own_deps && !built.is_candidate)
    RETURN_IF_ERROR(share_.Give(BuildShare::Piece::kDependencies, built));
  ASSIGN_OR_RETURN(const Inventory inventory, FindOrBuild(built));
  built.digest = inventory.digest;
  if (!inventory.incident.empty()) {
    job_.journal.NoteIncident(fmt::format("the build of {} {}", NameOf(built), inventory.incident));
  }
  RETURN_IF_ERROR(ReleaseIntermediates(plan.intermediates));
  return share_.Give(BuildShare::Piece::kBuild, built);
}

v1::Build DescribeBuild(const BuiltSide& built) {
  const BuiltSide* added = built.added.get();
  v1::Build build;
  build.set_of_candidate(built.is_candidate);
  build.set_manifest(Printable(built.manifest + (added ? added->manifest : "")));
  build.set_cached(built.is_cached && (!added || added->is_cached));
  build.set_key(added ? added->key : built.key);
  build.set_digest("sha256:" + (added ? Sha256(built.digest + added->digest) : built.digest));
  build.set_has_own_benchmarks(added && Exists(added->out / kOwnBenchmarks));
  return build;
}

absl::StatusOr<BuiltSide> Builder::Build(const v1::Side& side, const BuiltSide* base) {
  const Stopwatch building;
  BuiltSide built{.side = &side, .is_candidate = base != nullptr};
  RETURN_IF_ERROR(MakeStage(built, base, nullptr));
  if (side.has_adapter()) {
    BuiltSide added{
        .side = &side, .is_candidate = built.is_candidate, .stage = BuildStage::kAdapter};
    RETURN_IF_ERROR(MakeStage(added, base == nullptr ? nullptr : base->added.get(), &built));
    built.added = std::make_shared<BuiltSide>(std::move(added));
  }
  v1::Build build = DescribeBuild(built);
  RETURN_IF_ERROR(CheckPatchesWereUsed(OfSide(job_.spec.work(), built.is_candidate), build));
  build.set_seconds(building.Seconds());
  job_.journal.Log("agent",
                   fmt::format("the {} is {}", built.role(), build.cached() ? "cached" : "built"));
  job_.journal.Record([&](v1::Event& event) { *event.mutable_build() = build; });
  return built;
}

absl::Status Builder::Advance(std::optional<BuiltSide>& base, std::optional<BuiltSide>& candidate) {
  const v1::JobSpec& spec = job_.spec;
  const BuiltSide unbuilt = Unbuilt(spec.base());
  const auto build_base = [&] {
    ASSIGN_OR_RETURN(base, Build(spec.base(), nullptr));
    return absl::OkStatus();
  };
  const auto build_candidate = [&] {
    ASSIGN_OR_RETURN(candidate, Build(spec.candidate(), base ? &*base : &unbuilt));
    return absl::OkStatus();
  };
  // Whatever nobody is building comes before what only has to be downloaded.
  if (!base) {
    ASSIGN_OR_RETURN(const bool is_ours, share_.Claim("base"));
    if (is_ours && !share_.IsComplete("base", spec.base())) return build_base();
  }
  if (!candidate && spec.has_candidate()) {
    const bool is_twin = HaveEqualSources(spec.base(), spec.candidate());
    ASSIGN_OR_RETURN(const bool is_ours, share_.Claim(is_twin ? "base" : "candidate"));
    if (is_ours || share_.IsComplete("candidate", spec.candidate())) return build_candidate();
  }
  if (!base && share_.IsComplete("base", spec.base())) return build_base();
  job_.journal.SetWaiting("waiting for another runner's build", "");
  return Pause(BuildShare::kSecondsBetweenClaims, job_.cancelled);
}

absl::StatusOr<Builder::Sides> Builder::BuildSides() {
  std::optional<BuiltSide> base;
  std::optional<BuiltSide> candidate;
  while (!base || (job_.spec.has_candidate() && !candidate)) {
    const absl::Status advanced = Advance(base, candidate);
    if (!absl::IsAborted(advanced)) RETURN_IF_ERROR(advanced);
    // They may be an untrusted candidate's.
    intermediates_.reset();
  }
  return Sides{*std::move(base), std::move(candidate)};
}

}  // namespace bench
