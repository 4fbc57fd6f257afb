#include "controller/jobs/own_work.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/folders.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "proto/message_json.h"
#include "proto/work.h"
#include "security/object_store/access.h"

namespace bench {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMaxWorkBytes = size_t{512} << 10;
constexpr size_t kMaxTextBytes = size_t{16} << 10;
constexpr int kMostOfEachKind = 200;

fs::path AdapterFiles() { return SharedData() / "harness/adapters"; }

// `folder` is the variable under which the sandbox has those files.
std::string AdapterCall(const char* folder, const std::string& arguments = "") {
  return fmt::format(R"(/bin/sh "${}/adapter"{}{})", folder, arguments.empty() ? "" : " ",
                     arguments);
}

bool IsAbsolute(const std::string& path) { return path.starts_with('/'); }

bool ChoosesPython(const v1::Work& work) {
  return !work.interpreter().empty() ||
         std::ranges::any_of(std::array{false, true}, [&](bool which) {
           return !OfSide(work, which).interpreter().empty() ||
                  !OfSide(work, which).requirements().empty();
         });
}

absl::Status RefuseOnShared(const v1::Work& work) {
  for (const auto& [flag, is_given] :
       {std::pair{"--script", !work.scripts().empty()},
        {"--command", !work.commands().empty()},
        {"--prepare", !work.prepare().empty()},
        {"--build", !work.build().empty()},
        {"--table", !work.tables().empty()},
        {"--pytest with a path outside the repository",
         std::ranges::any_of(work.pytest(), IsAbsolute)},
        {"--mount", !work.mounts().empty()},
        {"--copy", !work.copies().empty()},
        {"--script-arg", !work.script_arguments().empty()},
        {"--with", !work.requirements().empty()},
        {"an interpreter, or a package for one side", ChoosesPython(work)}}) {
    if (!is_given) continue;
    return BadInput(
        "a shared controller does not take {}. Run the job on your own machine, without --config, "
        "or have its operator name the work under `benchmarks:` in the profile.",
        flag);
  }
  return absl::OkStatus();
}

absl::Status CheckSizes(const v1::Work& work) {
  if (work.ByteSizeLong() > kMaxWorkBytes) {
    return BadInput(
        "the scripts exceed the limit of {} KiB in all. Keep data in files, and --mount them.",
        kMaxWorkBytes >> 10);
  }
  const auto is_sound = [](const std::string& text) {
    return text.size() <= kMaxTextBytes && text.find('\0') == std::string::npos;
  };
  bool fits = is_sound(work.prepare()) && is_sound(work.build());
  for (const Texts* list :
       {&work.commands(), &work.pytest(), &work.cargo_benches(), &work.tables(), &work.mounts(),
        &work.requirements(), &work.env(), &work.base_env(), &work.candidate_env(), &work.copies(),
        &work.script_arguments(), &work.cargo_features(), &work.of_base().requirements(),
        &work.of_candidate().requirements(), &work.of_base().patches(),
        &work.of_candidate().patches()}) {
    fits = fits && list->size() <= kMostOfEachKind && std::ranges::all_of(*list, is_sound);
  }
  if (fits) return absl::OkStatus();
  return BadInput("each kind of work takes up to {} values, of up to {} KiB each.", kMostOfEachKind,
                  kMaxTextBytes >> 10);
}

absl::Status CheckVariables(const Texts& pairs) {
  for (const std::string& pair : pairs) {
    const std::string name = pair.substr(0, pair.find('='));
    // The message must not repeat what may be a value.
    if (name == pair || !IsMadeOf(name, "_") || absl::ascii_isdigit(name[0]))
      return BadInput("a variable must be KEY=VALUE, with a KEY of letters, digits and '_'.");
    const std::string value = pair.substr(name.size() + 1);
    if (LooksSecret(name, value) && value != kMaskedValue)
      return BadInput(
          "the variable {} looks like a secret, and reports would show it. Pass it with --env.",
          Quote(name));
  }
  return absl::OkStatus();
}

absl::Status CheckMount(const fs::path& mount) {
  const std::vector<std::string> parts = Split(mount.lexically_normal().string(), '/');
  const bool is_taken = parts.empty() || parts == std::vector<std::string>{"tmp"} ||
                        parts[0] == "proc" || parts[0] == "bench" ||
                        parts == std::vector<std::string>{"dev"};
  if (mount.is_absolute() && !is_taken) return absl::OkStatus();
  return BadInput(
      "cannot mount {}: the sandbox has its own. Name the file or folder that the work reads.",
      Quote(mount.string()));
}

absl::Status CheckCopies(const v1::Work& work, bool has_sandbox) {
  if (work.copies().empty()) return absl::OkStatus();
  if (!HasCases(work) || !work.cargo_benches().empty())
    return BadInput("--copy goes with --script, --command or --pytest. Use --mount.");
  if (!has_sandbox)
    return BadInput("--copy needs the sandbox: with --no-sandbox the original would be written.");
  for (const std::string& copy : work.copies()) {
    RETURN_IF_ERROR(CheckMount(copy));
    const auto holds_it = [&](const std::string& top) { return !RelativeTo(copy, top).empty(); };
    if (std::ranges::count_if(work.copies(), holds_it) > 1)
      return BadInput("{} lies within another --copy. Leave it out.", Quote(copy));
  }
  return absl::OkStatus();
}

absl::Status CheckTables(const v1::Work& work, const v1::Settings& settings) {
  for (const std::string& table : work.tables()) {
    if (!IsUrl(table) && settings.store_is_read_only())
      return BadInput("{} would have to go to the store too. Give the storage option table_root.",
                      Quote(table));
    if (IsUrl(table) &&
        (!UsesGivenStore(settings) || BackendOf(table) != settings.storage_backend()))
      return BadInput("a job has one store, and {} is in another.", Quote(table));
    if (IsUrl(table) && table.find('?') != std::string::npos)
      return BadInput("a table's URL may have no query. Give a token as a storage option.");
  }
  return absl::OkStatus();
}

absl::Status CheckWork(const v1::Work& work, bool has_sandbox) {
  for (const Texts* pairs : {&work.env(), &work.base_env(), &work.candidate_env()})
    RETURN_IF_ERROR(CheckVariables(*pairs));
  for (const std::string& mount : work.mounts()) RETURN_IF_ERROR(CheckMount(mount));
  RETURN_IF_ERROR(CheckCopies(work, has_sandbox));
  if (!work.script_arguments().empty() && work.scripts().empty())
    return BadInput("--script-arg goes with --script.");
  if (!work.prepare().empty() && work.commands().empty())
    return BadInput("--prepare goes with --command. A script has setup() for that.");
  Texts requirements = work.requirements();
  requirements.MergeFrom(work.of_base().requirements());
  requirements.MergeFrom(work.of_candidate().requirements());
  for (const std::string& requirement : requirements) {
    if (absl::ascii_isalnum(requirement[0]) &&
        requirement.find_first_of("/\n") == std::string::npos)
      continue;
    return BadInput(
        "--with takes a package's name, such as pandas or 'polars>=1', and no path or URL.");
  }
  for (const std::string& target : work.cargo_benches()) {
    if (!IsMadeOf(target, "_-"))
      return BadInput("--cargo-bench takes a target's name, as `cargo bench --bench` does, not {}.",
                      Quote(target));
  }
  if (!work.cargo_features().empty() && work.cargo_benches().empty())
    return BadInput("--features goes with --cargo-bench.");
  for (const std::string& feature : work.cargo_features()) {
    if (!IsMadeOf(feature, "_-+./") || feature.starts_with('-'))
      return BadInput("--features takes names of Cargo features, not {}.", Quote(feature));
  }
  for (const std::string& path : work.pytest()) {
    if (path.empty() || path.starts_with('-') || std::ranges::count(Split(path, '/'), "..") > 0)
      return BadInput("--pytest takes a path from the repository's top, not {}.", Quote(path));
  }
  return absl::OkStatus();
}

// Checks their syntax, and notes what lies around them. None of them runs.
absl::Status ReadScripts(const std::string& repository, const Cancelled& cancelled,
                         v1::Work& work) {
  if (work.scripts().empty()) return absl::OkStatus();
  const Command check{
      .arguments = {"/bin/sh", AdapterFiles() / "adapter", "read-scripts", repository},
      .environment = Environment{{"LANG", "C.UTF-8"},
                                 {"PATH", Variable("PATH")},
                                 {"BENCH_PYTHON", work.interpreter()}},
      .input = MessageToJson(work)};
  ASSIGN_OR_RETURN(const Completed checked, Run(check, cancelled));
  if (!checked.succeeded()) return BadInput("{}", Shorten(Printable(Trim(checked.errors)), 2000));
  v1::Work around;
  RETURN_IF_ERROR(MessageFromJson(checked.output, around));
  for (int number = 0; number < around.scripts_size(); ++number)
    work.mutable_scripts(number)->MergeFrom(around.scripts(number));
  return absl::OkStatus();
}

void RemoveRepeats(Texts& texts) {
  Texts kept;
  for (const std::string& text : texts) {
    if (std::ranges::count(kept, text) == 0) *kept.Add() = text;
  }
  texts = std::move(kept);
}

// The profile knows what its benchmarks need, also when a flag asks for them.
void AddNeedsOfSame(const v1::Work& named, v1::Work& work) {
  const auto overlap = [](const Texts& some, const Texts& others) {
    return std::ranges::find_first_of(some, others) != some.end();
  };
  if (!overlap(named.pytest(), work.pytest()) &&
      !overlap(named.cargo_benches(), work.cargo_benches()))
    return;
  if (work.build().empty()) work.set_build(named.build());
  work.mutable_requirements()->MergeFrom(named.requirements());
  work.mutable_cargo_features()->MergeFrom(named.cargo_features());
}

bool NeedsPython(const v1::Work& work) {
  return work.python() || !work.scripts().empty() || !work.pytest().empty() ||
         !work.tables().empty() || ChoosesPython(work);
}

// The adapter's second stage. Without anything to add, it brings only its files.
Commands AdapterCommands(const v1::Work& work, bool is_candidate, bool is_release, bool installs) {
  Commands commands{AdapterFiles()};
  const Texts& own = OfSide(work, is_candidate).requirements();
  if (!installs && work.requirements().empty() && own.empty() && work.pytest().empty() &&
      work.cargo_benches().empty() && work.build().empty())
    return commands;
  const nlohmann::json needs = {{"requirements", work.requirements()},
                                {"own_requirements", own},
                                {"others_requirements", OfSide(work, !is_candidate).requirements()},
                                {"pytest", work.pytest()},
                                {"cargo_benches", work.cargo_benches()},
                                {"cargo_features", work.cargo_features()},
                                {"build", is_release ? "" : work.build()},
                                {"installs", installs},
                                {"is_release", is_release}};
  // As part of the commands, it is part of the cache's keys.
  const std::string description = ShellWord(needs.dump());
  commands.recipe.set_fetch(AdapterCall("BENCH_FILES", "fetch " + description));
  commands.recipe.set_build(AdapterCall("BENCH_FILES", "build " + description));
  if (installs || !work.cargo_benches().empty() || !work.build().empty())
    commands.recipe.set_toolchain(AdapterCall("BENCH_FILES", "toolchain"));
  return commands;
}

absl::StatusOr<Commands> ProjectCommands(const Profile& profile, const std::string& release,
                                         const v1::Work& work) {
  if (!release.empty()) {
    if (!work.cargo_benches().empty())
      return BadInput("--cargo-bench needs commits, and not {} releases. Name their tags.",
                      release);
    if (NeedsPython(work) && profile.python &&
        std::ranges::count(profile.python_releases, release) == 0)
      return BadInput("{} releases have no Python package. Name a commit, or a release of: {}.",
                      release, Join(profile.python_releases, ", "));
    return profile.releases.at(release);
  }
  if (NeedsPython(work) && profile.python) return *profile.python;
  Commands commands = profile.commits;
  if (!HasCases(work)) {
    if (commands.recipe.build().empty()) {
      return BadInput(
          "the project {} has no cases of its own for commits. Say what to measure, with "
          "--command, "
          "--script, --pytest, --cargo-bench or a suite from its `benchmarks:`.",
          Quote(profile.description.name()));
    }
    if (work.python())
      return BadInput("--python needs a profile that has `python:`. Leave it out.");
    return commands;
  }
  // Cargo builds all that its benchmarks need.
  if (commands.recipe.build().empty() || (!NeedsPython(work) && work.commands().empty()))
    return Commands();
  commands.recipe.set_build("(\n" + commands.recipe.build() +
                            "\n) && cp -a . \"$BENCH_OUT/.checkout\"");
  return commands;
}

}  // namespace

absl::StatusOr<v1::Work> ResolveWork(const v1::Submission& submission, const Profile& profile,
                                     bool is_shared, const Cancelled& cancelled) {
  v1::Work work = submission.work();
  work.clear_suite();
  if (is_shared) RETURN_IF_ERROR(RefuseOnShared(work));
  const auto named = profile.benchmarks.find(Lowercase(submission.settings().suite()));
  if (HasCases(work)) {
    for (const auto& [name, other] : profile.benchmarks) AddNeedsOfSame(other, work);
  } else if (named != profile.benchmarks.end()) {
    const v1::Work flags = std::exchange(work, named->second);
    work.MergeFrom(flags);
  }
  for (const std::string& table : work.tables()) {
    if (!IsUrl(table)) work.add_mounts(table);
  }
  RETURN_IF_ERROR(CheckSizes(work));
  if (!UsesRepositoryBenchmarks(work)) work.clear_benchmarks_ref();
  for (Texts* list : {work.mutable_commands(), work.mutable_pytest(), work.mutable_cargo_benches(),
                      work.mutable_tables(), work.mutable_mounts(), work.mutable_requirements(),
                      work.mutable_copies(), work.mutable_cargo_features()})
    RemoveRepeats(*list);
  RETURN_IF_ERROR(CheckWork(work, !submission.settings().no_sandbox()));
  RETURN_IF_ERROR(CheckTables(work, submission.settings()));
  RETURN_IF_ERROR(ReadScripts(profile.repository, cancelled, work));
  // Its runners have other files.
  for (v1::Work::Script& script : *work.mutable_scripts()) {
    if (is_shared) script.clear_neighbours();
  }
  return work;
}

bool UsesRepositoryBenchmarks(const v1::Work& work) {
  return !work.cargo_benches().empty() || !std::ranges::all_of(work.pytest(), IsAbsolute);
}

absl::StatusOr<SideCommands> CommandsFor(const Profile& profile, const std::string& release,
                                         const v1::Work& work, bool is_candidate,
                                         bool needs_build) {
  SideCommands commands;
  if (needs_build) {
    ASSIGN_OR_RETURN(commands.own, ProjectCommands(profile, release, work));
  }
  if (!HasCases(work) && work.requirements().empty() &&
      OfSide(work, is_candidate).requirements().empty())
    return commands;
  const bool installs =
      commands.own.recipe.build().empty() && (NeedsPython(work) || !work.commands().empty());
  commands.adapter = needs_build ? AdapterCommands(work, is_candidate, !release.empty(), installs)
                                 : Commands{AdapterFiles()};
  if (HasCases(work)) commands.own.recipe.set_harness(AdapterCall("BENCH_ADAPTER"));
  return commands;
}

}  // namespace bench
