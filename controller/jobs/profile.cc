#include "controller/jobs/profile.h"

#include <nlohmann/json.hpp>

#include "base/git.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/yaml_file.h"

namespace bench {
namespace {

// A release takes the project's `files` unless it names its own.
absl::StatusOr<Steps> ReadSteps(const YamlMap& map, const fs::path& default_files) {
  Steps steps;
  ASSIGN_OR_RETURN(steps.files, map.Path("files"));
  if (steps.files.empty()) {
    steps.files = default_files;
  } else if (!IsFolder(steps.files)) {
    return map.Error("files",
                     fmt::format("must name a folder, and {} is none.", steps.files.string()));
  }
  ASSIGN_OR_RETURN(steps.resolve, map.Text("resolve"));
  ASSIGN_OR_RETURN(*steps.recipe.mutable_toolchain(), map.Text("toolchain"));
  ASSIGN_OR_RETURN(*steps.recipe.mutable_fetch(), map.Text("fetch"));
  ASSIGN_OR_RETURN(*steps.recipe.mutable_build(), map.RequiredText("build"));
  ASSIGN_OR_RETURN(*steps.recipe.mutable_harness(), map.RequiredText("harness"));
  return steps;
}

absl::Status ReadReleases(const YamlMap& root, Profile& profile) {
  ASSIGN_OR_RETURN(const YamlMap releases, root.Map("releases"));
  for (const std::string& kind : releases.Keys()) {
    ASSIGN_OR_RETURN(const YamlMap release, releases.Map(kind));
    RETURN_IF_ERROR(
        release.AllowOnly({"files", "toolchain", "resolve", "fetch", "build", "harness"}));
    ASSIGN_OR_RETURN(profile.releases[kind], ReadSteps(release, profile.commits.files));
  }
  return absl::OkStatus();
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
    // Only whether it has any counts here.
    if (!Member(line, "input_mb").empty()) listed.add_input_mb(1);
    const bool named = !listed.suite().empty() && !listed.name().empty();
    return named ? absl::OkStatus() : BadInput(R"("suite" and "case" must both be text)");
  });
}

}  // namespace

absl::StatusOr<Profile> Profile::Load(const fs::path& file) {
  ASSIGN_OR_RETURN(const YamlMap root, YamlMap::Load(file));
  RETURN_IF_ERROR(
      root.AllowOnly({"name", "repository", "trusted_refs", "scales", "catalog", "needs", "files",
                      "toolchain", "fetch", "build", "harness", "releases"}));
  Profile profile;
  ASSIGN_OR_RETURN(*profile.description.mutable_name(), root.RequiredText("name"));
  ASSIGN_OR_RETURN(profile.repository, root.RequiredText("repository"));
  if (!IsGitUrl(profile.repository)) {
    ASSIGN_OR_RETURN(profile.repository, root.Path("repository"));
  }
  ASSIGN_OR_RETURN(profile.trusted_refs, root.TextList("trusted_refs"));
  ASSIGN_OR_RETURN(profile.scales, root.TextList("scales"));
  if (profile.scales.empty()) profile.scales = {"sf1", "sf10", "sf100"};
  ASSIGN_OR_RETURN(profile.commits, ReadSteps(root, {}));
  RETURN_IF_ERROR(ReadReleases(root, profile));
  RETURN_IF_ERROR(ReadNeeds(root, profile.description));
  RETURN_IF_ERROR(ReadCatalog(root, profile.description));
  return profile;
}

}  // namespace bench
