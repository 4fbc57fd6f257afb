#include "controller/jobs/profile.h"

#include <absl/strings/strip.h>

#include <nlohmann/json.hpp>

#include "base/folders.h"
#include "base/git.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/yaml_file.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr int kMostExtensions = 8;

// Keeps `text` where the key is absent, since it may come from a profile that is extended.
absl::Status Override(const YamlMap& map, const std::string& key, std::string& text) {
  if (!map.Has(key)) return absl::OkStatus();
  ASSIGN_OR_RETURN(text, map.Text(key));
  return absl::OkStatus();
}

absl::Status Override(const YamlMap& map, const std::string& key, std::vector<std::string>& list) {
  if (!map.Has(key)) return absl::OkStatus();
  ASSIGN_OR_RETURN(list, map.TextList(key));
  return absl::OkStatus();
}

// From the repository's top, as git has its paths.
std::string PlainGlob(const std::string& typed) {
  const std::string glob = fs::path(PrintableLine(Trim(typed))).lexically_normal().relative_path();
  return glob == "." ? "*" : std::string(absl::StripSuffix(glob, "/"));
}

absl::Status ReadInputs(const YamlMap& map, const char* key, std::vector<std::string>& globs) {
  // Those that are inherited say nothing of another build.
  if (map.Has("build")) globs.clear();
  RETURN_IF_ERROR(Override(map, key, globs));
  for (std::string& glob : globs) {
    glob = PlainGlob(glob);
    if (glob.empty() || glob.starts_with("..") || glob.find_first_of("!{") != std::string::npos) {
      return map.Error(
          key, "must be globs of paths in the repository, such as src/**, without ! or {}.");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadCommands(const YamlMap& map, bool must_build, Commands& commands) {
  ASSIGN_OR_RETURN(const fs::path files, map.Path("files"));
  if (!files.empty() && !IsFolder(files))
    return map.Error("files", fmt::format("must name a folder, and {} is none.", files.string()));
  if (!files.empty()) commands.files = files;
  RETURN_IF_ERROR(ReadInputs(map, "inputs", commands.inputs));
  RETURN_IF_ERROR(ReadInputs(map, "optional_inputs", commands.optional_inputs));
  v1::Recipe& recipe = commands.recipe;
  RETURN_IF_ERROR(Override(map, "resolve", commands.resolve));
  RETURN_IF_ERROR(Override(map, "tag_prefix", commands.tag_prefix));
  RETURN_IF_ERROR(Override(map, "toolchain", *recipe.mutable_toolchain()));
  RETURN_IF_ERROR(Override(map, "fetch", *recipe.mutable_fetch()));
  RETURN_IF_ERROR(Override(map, "build", *recipe.mutable_build()));
  RETURN_IF_ERROR(Override(map, "harness", *recipe.mutable_harness()));
  if (!must_build && recipe.build().empty() && recipe.harness().empty()) return absl::OkStatus();
  if (recipe.build().empty()) return map.RequiredText("build").status();
  return recipe.harness().empty() ? map.RequiredText("harness").status() : absl::OkStatus();
}

absl::Status ReadReleases(const YamlMap& root, Profile& profile) {
  ASSIGN_OR_RETURN(const YamlMap releases, root.Map("releases"));
  for (const std::string& kind : releases.Keys()) {
    ASSIGN_OR_RETURN(const YamlMap release, releases.Map(kind));
    RETURN_IF_ERROR(release.AllowOnly(
        {"files", "toolchain", "resolve", "is_file", "tag_prefix", "fetch", "build", "harness"}));
    // A release takes the project's `files` unless it names its own.
    Commands& commands =
        profile.releases.try_emplace(kind, Commands{profile.commits.files}).first->second;
    RETURN_IF_ERROR(ReadCommands(release, /*must_build=*/true, commands));
    if (release.Has("is_file")) {
      ASSIGN_OR_RETURN(commands.is_file, release.Switch("is_file"));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadPython(const YamlMap& root, Profile& profile) {
  if (!root.Has("python")) return absl::OkStatus();
  ASSIGN_OR_RETURN(const YamlMap map, root.Map("python"));
  RETURN_IF_ERROR(map.AllowOnly({"paths", "releases", "inputs", "optional_inputs", "files",
                                 "toolchain", "fetch", "build", "harness"}));
  RETURN_IF_ERROR(Override(map, "paths", profile.python_paths));
  RETURN_IF_ERROR(Override(map, "releases", profile.python_releases));
  if (!profile.python) profile.python = Commands{profile.commits.files};
  return ReadCommands(map, /*must_build=*/true, *profile.python);
}

absl::StatusOr<v1::Work> ReadBenchmark(const YamlMap& map, const fs::path& folder) {
  RETURN_IF_ERROR(
      map.AllowOnly({"script", "command", "prepare", "pytest", "cargo_bench", "table", "mount",
                     "with", "env", "python", "build", "script_arg", "copy", "features"}));
  v1::Work work;
  for (const auto& [key, field] : {std::pair{"command", work.mutable_commands()},
                                   {"pytest", work.mutable_pytest()},
                                   {"cargo_bench", work.mutable_cargo_benches()},
                                   {"table", work.mutable_tables()},
                                   {"mount", work.mutable_mounts()},
                                   {"copy", work.mutable_copies()},
                                   {"script_arg", work.mutable_script_arguments()},
                                   {"features", work.mutable_cargo_features()},
                                   {"with", work.mutable_requirements()},
                                   {"env", work.mutable_env()}}) {
    ASSIGN_OR_RETURN(const std::vector<std::string> values, map.TextList(key));
    for (const std::string& value : values) {
      if (Printable(value) != value)
        return map.Error(key, "has a control character or is not UTF-8.");
      const bool is_path =
          field == &work.tables() || field == &work.mounts() || field == &work.copies();
      *field->Add() = is_path ? (folder / value).lexically_normal().string() : value;
    }
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> scripts, map.TextList("script"));
  for (const std::string& path : scripts) {
    v1::Work::Script& script = *work.add_scripts();
    script.set_path(PrintableLine((folder / path).lexically_normal().string()));
    ASSIGN_OR_RETURN(*script.mutable_text(), ReadFile(folder / path, kMiB));
  }
  ASSIGN_OR_RETURN(*work.mutable_prepare(), map.Text("prepare"));
  ASSIGN_OR_RETURN(*work.mutable_build(), map.Text("build"));
  ASSIGN_OR_RETURN(const bool python, map.Switch("python"));
  work.set_python(python);
  return work;
}

absl::Status ReadBenchmarks(const YamlMap& root, const fs::path& folder, Profile& profile) {
  ASSIGN_OR_RETURN(const YamlMap benchmarks, root.Map("benchmarks"));
  for (const std::string& name : benchmarks.Keys()) {
    if (name == "all" || !IsMadeOf(name, "_-."))
      return benchmarks.Error(
          name, "must be a name of letters, digits, '_', '-' and '.', and not 'all'.");
    ASSIGN_OR_RETURN(const YamlMap map, benchmarks.Map(name));
    ASSIGN_OR_RETURN(v1::Work work, ReadBenchmark(map, folder));
    if (!HasCases(work))
      return benchmarks.Error(name, "needs one of script, command, pytest, cargo_bench and table.");
    work.set_suite(name);
    profile.benchmarks[name] = std::move(work);
  }
  return absl::OkStatus();
}

absl::Status ReadGitDependencies(const YamlMap& root, GitDependencyRules& rules) {
  if (!root.Has("git_dependencies")) return absl::OkStatus();
  ASSIGN_OR_RETURN(const YamlMap map, root.Map("git_dependencies"));
  RETURN_IF_ERROR(map.AllowOnly({"allow", "manifests", "list"}));
  RETURN_IF_ERROR(Override(map, "allow", rules.allowed));
  RETURN_IF_ERROR(Override(map, "manifests", rules.manifests));
  RETURN_IF_ERROR(Override(map, "list", rules.list));
  if (!std::ranges::all_of(rules.allowed, IsGitUrl))
    return map.Error("allow", "must be a list of URLs.");
  const auto is_within = [](const fs::path& path) {
    return path.is_relative() && std::count(path.begin(), path.end(), "..") == 0;
  };
  if (rules.manifests.empty() || !std::ranges::all_of(rules.manifests, is_within))
    return map.Error("manifests",
                     "must be a list of files, by their paths from the repository's top.");
  return rules.list.empty() ? map.RequiredText("list").status() : absl::OkStatus();
}

absl::Status ReadNeeds(const YamlMap& root, v1::ProjectDescription& description) {
  ASSIGN_OR_RETURN(const YamlMap needs, root.Map("needs"));
  for (const std::string& name : needs.Keys()) {
    ASSIGN_OR_RETURN(const YamlMap map, needs.Map(name));
    RETURN_IF_ERROR(map.AllowOnly({"check", "mend"}));
    v1::ProjectDescription::Need& need = *description.add_needs();
    need.set_name(PrintableLine(name));
    ASSIGN_OR_RETURN(*need.mutable_check(), map.RequiredText("check"));
    ASSIGN_OR_RETURN(*need.mutable_mend(), map.RequiredText("mend"));
  }
  return absl::OkStatus();
}

absl::Status ReadCatalog(const YamlMap& root, v1::ProjectDescription& description) {
  ASSIGN_OR_RETURN(const fs::path file, root.Path("catalog"));
  // A catalog that is inherited says nothing of another harness.
  if (root.Has("catalog") || root.Has("harness")) description.clear_catalog();
  if (file.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, 16 * kMiB));
  return ForEachJsonLine(file.string(), text, [&](const nlohmann::json& line) {
    const auto field = [&](const char* key) {
      const nlohmann::json& value = Member(line, key);
      return value.is_string() ? PrintableLine(value.get<std::string>()) : "";
    };
    v1::Case& listed = *description.add_catalog();
    listed.set_suite(field("suite"));
    listed.set_name(field("case"));
    listed.set_description(field("description"));
    listed.set_set(field("set"));
    listed.set_data(field("data"));
    for (const nlohmann::json& glob : Member(line, "paths")) {
      if (!glob.is_string()) return BadInput(R"("paths" must be a list of globs)");
      listed.add_paths(PlainGlob(glob.get<std::string>()));
    }
    // Only whether it has any counts here.
    if (!Member(line, "input_mb").empty()) listed.add_input_mb(1);
    const bool named = !listed.suite().empty() && !listed.name().empty();
    return named ? absl::OkStatus() : BadInput(R"("suite" and "case" must both be text)");
  });
}

// Reads the profile that it extends, and then its own keys over that one's.
absl::Status ReadProfile(const fs::path& file, int depth, Profile& profile) {
  ASSIGN_OR_RETURN(const YamlMap root, YamlMap::Load(file));
  RETURN_IF_ERROR(root.AllowOnly({"name", "extends", "repository", "trusted_refs", "release_tags",
                                  "scales", "catalog", "needs", "files", "toolchain", "fetch",
                                  "build", "harness", "releases", "python", "benchmarks",
                                  "git_dependencies", "inputs", "optional_inputs"}));
  ASSIGN_OR_RETURN(const std::string parent, root.Text("extends"));
  if (!parent.empty()) {
    if (depth == kMostExtensions)
      return root.Error(
          "extends",
          fmt::format("leads in a circle, or through more than {} profiles.", kMostExtensions));
    ASSIGN_OR_RETURN(const fs::path beside, root.Path("extends"));
    const fs::path found =
        IsMadeOf(parent, "_-") ? ShippedProfiles() / (Lowercase(parent) + ".yaml") : beside;
    if (!Exists(found))
      return root.Error("extends", "must name a shipped profile, such as delta-rs, or a file.");
    RETURN_IF_ERROR(ReadProfile(found, depth + 1, profile));
  }
  RETURN_IF_ERROR(Override(root, "name", *profile.description.mutable_name()));
  if (profile.description.name().empty()) return root.RequiredText("name").status();
  RETURN_IF_ERROR(Override(root, "repository", profile.repository));
  if (root.Has("repository") && !IsGitUrl(profile.repository)) {
    ASSIGN_OR_RETURN(profile.repository, root.Path("repository"));
  }
  const bool builds_commits = root.Has("build") || root.Has("harness") || root.Has("python");
  if (builds_commits && profile.repository.empty()) return root.RequiredText("repository").status();
  RETURN_IF_ERROR(Override(root, "trusted_refs", profile.trusted_refs));
  RETURN_IF_ERROR(Override(root, "release_tags", profile.release_tags));
  RETURN_IF_ERROR(Override(root, "scales", profile.scales));
  const bool has_other_work = !parent.empty() || root.Has("releases") || root.Has("benchmarks") ||
                              root.Has("python") || profile.description.name() == kAnyProject;
  RETURN_IF_ERROR(ReadCommands(root, /*must_build=*/!has_other_work, profile.commits));
  RETURN_IF_ERROR(ReadReleases(root, profile));
  RETURN_IF_ERROR(ReadPython(root, profile));
  RETURN_IF_ERROR(ReadBenchmarks(root, fs::absolute(file).parent_path(), profile));
  RETURN_IF_ERROR(ReadGitDependencies(root, profile.git_dependencies));
  RETURN_IF_ERROR(ReadNeeds(root, profile.description));
  return ReadCatalog(root, profile.description);
}

}  // namespace

absl::StatusOr<Profile> Profile::Load(const fs::path& file) {
  Profile profile;
  RETURN_IF_ERROR(ReadProfile(file, 0, profile));
  if (profile.scales.empty()) profile.scales = {"sf1", "sf10", "sf100"};
  for (const auto& [name, unused] : profile.benchmarks) profile.description.add_benchmarks(name);
  return profile;
}

}  // namespace bench
