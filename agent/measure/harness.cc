#include "agent/measure/harness.h"

#include <set>

#include "agent/build/inventory.h"
#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr const char* kFixtureDigests = "fixture-digests";
constexpr double kSecondsToCleanWhenCancelled = 30;

}  // namespace

Sandbox Harness::SandboxWith(const std::vector<SharedFolder>& folders) const {
  Sandbox sandbox = built_.sandbox;
  sandbox.folders.push_back({"BENCH_OUT", built_.out});
  sandbox.folders.insert(sandbox.folders.end(), folders.begin(), folders.end());
  additions_.AddTo(sandbox, built_);
  sandbox.variables["BENCH_SCALE"] = job_.settings().scale();
  sandbox.variables["BENCH_DATA"] = "";
  sandbox.variables["BENCH_SEED"] = std::to_string(job_.settings().seed());
  if (const auto& pairs = job_.settings().storage_options(); !pairs.empty()) {
    sandbox.variables["BENCH_STORAGE_OPTIONS"] = Join({pairs.begin(), pairs.end()}, "\n");
  }
  return sandbox;
}

absl::Status Harness::RunVerb(const std::string& verb, Sandbox sandbox, const Cancelled& cancelled,
                              const LineHandler& on_line) const {
  ASSIGN_OR_RETURN(const TemporaryFolder scratch, cache_.NewFolder());
  sandbox.folders.insert(sandbox.folders.begin(), {"BENCH_SCRATCH", scratch.path(), true});
  RETURN_IF_ERROR(additions_.AddCopies(sandbox, scratch.path()));
  const Script script{fmt::format("the harness's `{}` in the {}", verb, built_.role()),
                      additions_.HarnessOf(built_),
                      {verb},
                      job_.settings().step_timeout_seconds(),
                      [&](const std::string& what) { job_.journal.NoteIncident(what); }};
  return RunScript(sandbox, script, cancelled, [&](const SandboxedProcess::Line& line) {
    if (on_line) return on_line(line);
    job_.journal.Log(built_.role() + " " + verb, line.text);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<v1::Case>> Harness::List() {
  std::vector<v1::Case> cases;
  std::set<std::string> names;
  const auto refuse = [&](const std::string& what) {
    return Failure("the harness of the {} {}", built_.role(), what);
  };
  RETURN_IF_ERROR(
      RunVerb("list", SandboxWith({}), job_.cancelled, [&](const SandboxedProcess::Line& line) {
        const auto parsed = ParseListedCase(line.is_error ? "" : line.text);
        if (!parsed.ok()) return refuse(Message(parsed.status()));
        const std::optional<v1::Case>& listed = *parsed;
        if (!listed) {
          auto seen = ParseSeenVersions(line.is_error ? "" : line.text);
          if (seen.empty()) job_.journal.Log(built_.role() + " list", line.text);
          if (!seen.empty()) seen_ = std::move(seen);
        } else if (!names.insert(listed->name()).second) {
          return refuse(
              fmt::format("lists {} twice. Case names must be unique.", Quote(listed->name())));
        } else if (cases.size() == kMaxCases) {
          return refuse(fmt::format("lists more than the limit of {} cases.", kMaxCases));
        } else {
          cases.push_back(*listed);
        }
        return absl::OkStatus();
      }));
  if (const std::string& python = built_.side->interpreter().path();
      !python.empty() && (!seen_.contains("interpreter") || seen_.at("interpreter") != python)) {
    return BadInput(
        "the harness of the {} does not say that it runs with {}, so that would have no effect. "
        "Start it with $BENCH_PYTHON, and have `list` print what it `sees`.",
        built_.role(), Quote(python));
  }
  return cases;
}

absl::StatusOr<v1::Fixtures> Harness::Fixtures(const std::vector<v1::Case>& cases) const {
  std::set<std::string> names;
  for (const v1::Case& listed : cases) names.insert(listed.data());
  const std::string data(Trim(Join({names.begin(), names.end()}, " ")));
  const std::string seed = std::to_string(job_.settings().seed());
  const std::string key =
      ContentKey({built_.key + additions_.KeyOf(built_), built_.side->recipe().harness(),
                  job_.settings().scale(), seed + (data.empty() ? "" : " " + data)});
  v1::Fixtures fixtures;
  fixtures.set_folder(cache_.Find("fixtures", key).value_or(""));
  fixtures.set_digest(cache_.Recall(kFixtureDigests, key));
  if (!fixtures.folder().empty() && !fixtures.digest().empty() && !job_.settings().fresh_fixtures())
    return fixtures;
  job_.journal.SetProgress("writing fixtures", job_.settings().scale());
  ASSIGN_OR_RETURN(TemporaryFolder folder, WriteData({{"BENCH_DATA", data}}));
  const std::string owner = "the harness's `data` in the " + built_.role();
  ASSIGN_OR_RETURN(
      const Inventory inventory,
      Inventory::Take(folder.path(), owner, built_.sandbox.limits.disk_bytes, job_.cancelled));
  if (!inventory.incident.empty()) job_.journal.NoteIncident(owner + " " + inventory.incident);
  // A table's files have random names, so a harness may state the content in a manifest instead.
  const fs::path manifest = folder.path() / "manifest.json";
  std::error_code ignored;
  const bool has_manifest = fs::is_regular_file(fs::symlink_status(manifest, ignored));
  fixtures.set_digest(
      ContentKey({seed, has_manifest ? Sha256OfFile(manifest).value_or("") : inventory.digest}));
  RETURN_IF_ERROR(cache_.Note(kFixtureDigests, key, fixtures.digest()));
  ASSIGN_OR_RETURN(*fixtures.mutable_folder(), cache_.Keep("fixtures", key, std::move(folder)));
  return fixtures;
}

absl::StatusOr<TemporaryFolder> Harness::WriteData(const Environment& variables) const {
  ASSIGN_OR_RETURN(TemporaryFolder folder, cache_.NewFolder());
  Sandbox sandbox = SandboxWith({{"BENCH_FIXTURES", folder.path(), true}});
  for (const auto& [name, value] : variables) sandbox.variables[name] = value;
  RETURN_IF_ERROR(RunVerb("data", std::move(sandbox), job_.cancelled));
  return folder;
}

absl::Status Harness::Upload(const fs::path& fixtures, const JobStore& store,
                             const std::string& folder) const {
  job_.journal.SetProgress("uploading fixtures", store.Url(folder));
  Sandbox sandbox = SandboxWith({{"BENCH_FIXTURES", fixtures}});
  const auto proxy = store.Equip(sandbox, folder);
  sandbox.variables["BENCH_FIXTURES_URL"] = store.Url(folder);
  return RunVerb("upload", std::move(sandbox), job_.cancelled);
}

absl::Status Harness::Clean(const JobStore& store, const std::string& folder) const {
  Sandbox sandbox = SandboxWith({});
  const auto proxy = store.Equip(sandbox, folder);
  std::optional<Stopwatch> overtime;
  return RunVerb("clean", std::move(sandbox), [&] {
    if (!overtime && job_.cancelled()) overtime.emplace();
    return overtime && overtime->Seconds() > kSecondsToCleanWhenCancelled;
  });
}

absl::StatusOr<std::unique_ptr<HarnessProcess>> Harness::Run(
    const std::string& case_name, uint32_t pair_seed, const CaseEnvironment& environment) const {
  ASSIGN_OR_RETURN(TemporaryFolder scratch, cache_.NewFolder());
  Sandbox sandbox = SandboxWith({{"BENCH_FIXTURES", environment.fixtures}});
  sandbox.folders.insert(sandbox.folders.begin(), {"BENCH_SCRATCH", scratch.path(), true});
  RETURN_IF_ERROR(additions_.AddCopies(sandbox, scratch.path()));
  sandbox.variables.insert(environment.variables.begin(), environment.variables.end());
  sandbox.variables["BENCH_PAIR_SEED"] = std::to_string(pair_seed);
  sandbox.limits.wants_peak = true;
  sandbox.limits.wants_usage = true;
  if (environment.memory_cap_bytes > 0)
    sandbox.limits.memory_bytes =
        std::min(sandbox.limits.memory_bytes, environment.memory_cap_bytes);
  std::unique_ptr<StoreProxy> proxy;
  if (environment.store != nullptr) {
    proxy = environment.store->Equip(sandbox, environment.prefix + "/" + RandomKey().substr(0, 8));
    sandbox.variables["BENCH_FIXTURES_URL"] = environment.store->Url(environment.StoredFixtures());
  }
  const std::string prelude = environment.instrument ? environment.instrument(sandbox) : "";
  ASSIGN_OR_RETURN(
      auto process,
      SandboxedProcess::Start(sandbox, additions_.HarnessOf(built_, prelude), {"run", case_name}));
  return std::make_unique<HarnessProcess>(job_, built_.role() + " " + case_name, std::move(scratch),
                                          std::move(proxy), std::move(process),
                                          past_answers_[case_name]);
}

}  // namespace bench
