#include "client/fixture_folder.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr const char* kManifest = "manifest.json";
constexpr int kSchemaVersion = 1;

// Null if there is none.
absl::StatusOr<json> ReadManifest(const fs::path& folder) {
  const fs::path file = folder / kManifest;
  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(file, ignored))) return json();
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMiB));
  absl::StatusOr<json> manifest = ParseJson(text);
  if (manifest.ok()) return manifest;
  return BadInput("{}: {}. Run `benchctl data --force`.", file.string(),
                  Message(manifest.status()));
}

bool HasAllFiles(const fs::path& source, const fs::path& copy) {
  std::error_code error;
  for (const auto& entry : fs::recursive_directory_iterator(source, error)) {
    const fs::path name = entry.path().lexically_relative(source);
    if (!fs::is_regular_file(entry.symlink_status()) || name == kManifest) continue;
    if (fs::file_size(copy / name, error) != entry.file_size()) return false;
  }
  return !error;
}

}  // namespace

absl::StatusOr<std::optional<uint64_t>> FixtureFolder::Seed() const {
  ASSIGN_OR_RETURN(const json manifest, ReadManifest(path_));
  const json& seed = Member(manifest, "seed");
  return seed.is_number_unsigned() ? std::optional(seed.get<uint64_t>()) : std::nullopt;
}

absl::StatusOr<bool> FixtureFolder::Update(const v1::Report& report) const {
  const fs::path source = report.fixtures().folder();
  const v1::Settings& settings = report.spec().settings();
  json manifest = ReadManifest(source).value_or(json());  // The harness's own, with `rows`.
  if (!manifest.is_object()) manifest = json::object();
  manifest.update({{"schema_version", kSchemaVersion},
                   {"seed", settings.seed()},
                   {"scale", settings.scale()},
                   {"build", report.builds(0).key()}});
  if (!settings.fresh_fixtures() && ReadManifest(path_).value_or(json()) == manifest &&
      HasAllFiles(source, path_)) {
    return false;
  }
  std::error_code error;
  if (!settings.fresh_fixtures() && Exists(path_) && !Exists(path_ / kManifest) &&
      !fs::is_empty(path_, error)) {
    return BadInput(
        "{} holds files that `data` did not write. Move them, or pass --force to replace them.",
        path_.string());
  }

  ASSIGN_OR_RETURN(const TemporaryFolder staging, TemporaryFolder::Create(path_.parent_path()));
  const fs::path copy = staging.path() / "new";
  RETURN_IF_ERROR(MakeFolders(copy));
  fs::copy(source, copy, fs::copy_options::recursive | fs::copy_options::skip_symlinks, error);
  if (error) return SystemError("copy the fixtures to " + path_.string(), error.value());
  RETURN_IF_ERROR(WriteFile(copy / kManifest, manifest.dump(2) + "\n"));
  if (Exists(path_)) RETURN_IF_ERROR(Rename(path_, staging.path() / "old"));
  RETURN_IF_ERROR(Rename(copy, path_));
  return true;
}

}  // namespace bench
