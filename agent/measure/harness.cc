#include "agent/measure/harness.h"

#include <set>

#include "agent/build/inventory.h"
#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr const char* kFixtureDigests = "fixture-digests";

}  // namespace

Sandbox Harness::SandboxWith(const fs::path& scratch,
                             const std::vector<SharedFolder>& folders) const {
  Sandbox sandbox = built_.sandbox;
  sandbox.folders.insert(sandbox.folders.begin(),
                         {{"BENCH_SCRATCH", scratch, true}, {"BENCH_OUT", built_.out}});
  sandbox.folders.insert(sandbox.folders.end(), folders.begin(), folders.end());
  sandbox.variables["BENCH_SCALE"] = job_.settings().scale();
  sandbox.variables["BENCH_SEED"] = std::to_string(job_.settings().seed());
  if (const auto& pairs = job_.settings().storage_options(); !pairs.empty()) {
    sandbox.variables["BENCH_STORAGE_OPTIONS"] = Join({pairs.begin(), pairs.end()}, "\n");
  }
  return sandbox;
}

absl::Status Harness::RunVerb(const std::string& verb, const std::vector<SharedFolder>& folders,
                              const LineHandler& on_line) const {
  ASSIGN_OR_RETURN(const TemporaryFolder scratch, cache_.NewFolder());
  const Script script{fmt::format("the harness's `{}` in the {}", verb, built_.role),
                      built_.side->recipe().harness(),
                      {verb},
                      job_.settings().step_timeout_seconds(),
                      [&](const std::string& what) { job_.journal.NoteIncident(what); }};
  return RunScript(SandboxWith(scratch.path(), folders), script, job_.cancelled, on_line);
}

absl::StatusOr<std::vector<v1::Case>> Harness::List() const {
  std::vector<v1::Case> cases;
  std::set<std::string> names;
  const auto refuse = [&](const std::string& what) {
    return Failure("the harness of the {} {}", built_.role, what);
  };
  RETURN_IF_ERROR(RunVerb("list", {}, [&](const SandboxedProcess::Line& line) {
    const auto parsed = ParseListedCase(line.is_error ? "" : line.text);
    if (!parsed.ok()) return refuse(Message(parsed.status()));
    const std::optional<v1::Case>& listed = *parsed;
    if (!listed) {
      job_.journal.Log(built_.role + " list", line.text);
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
  return cases;
}

absl::StatusOr<v1::Fixtures> Harness::Fixtures() const {
  const std::string seed = std::to_string(job_.settings().seed());
  const std::string key =
      ContentKey({built_.key, built_.side->recipe().harness(), job_.settings().scale(), seed});
  v1::Fixtures fixtures;
  fixtures.set_folder(cache_.Find("fixtures", key).value_or(""));
  fixtures.set_digest(cache_.Recall(kFixtureDigests, key));
  if (!fixtures.folder().empty() && !fixtures.digest().empty() && !job_.settings().fresh_fixtures())
    return fixtures;
  job_.journal.SetProgress("writing fixtures", job_.settings().scale());
  ASSIGN_OR_RETURN(TemporaryFolder folder, cache_.NewFolder());
  RETURN_IF_ERROR(RunVerb("data", {{"BENCH_FIXTURES", folder.path(), true}}, [&](const auto& line) {
    job_.journal.Log(built_.role + " data", line.text);
    return absl::OkStatus();
  }));
  const std::string owner = "the harness's `data` in the " + built_.role;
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

absl::StatusOr<std::unique_ptr<HarnessProcess>> Harness::Run(const std::string& case_name,
                                                             const fs::path& fixtures) const {
  ASSIGN_OR_RETURN(TemporaryFolder scratch, cache_.NewFolder());
  ASSIGN_OR_RETURN(auto process, SandboxedProcess::Start(
                                     SandboxWith(scratch.path(), {{"BENCH_FIXTURES", fixtures}}),
                                     built_.side->recipe().harness(), {"run", case_name}));
  return std::make_unique<HarnessProcess>(job_, built_.role + " " + case_name, std::move(scratch),
                                          std::move(process));
}

}  // namespace bench
