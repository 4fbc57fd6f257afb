#include "controller/archive/folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_text.h"
#include "base/text.h"
#include "report/json_report.h"

namespace bench::archive {
namespace {

constexpr const char* kMarker = "dataset.json";
constexpr int kFormatVersion = 1;
constexpr std::array kKinds = {"results", "records", "runs", "series"};

absl::Status Flush(const fs::path& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.is_open() && fsync(file.get()) == 0 ? absl::OkStatus()
                                                  : SystemError("flush " + path.string());
}

// Empty if there is no such file. Nobody can set a change time.
std::string Stamp(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return "";
  return fmt::format("{} {} {}.{}", info.st_size, info.st_ino, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

absl::Status Lost(const fs::path& path, const char* what) {
  return absl::DataLossError(
      fmt::format("the archive's file {} is {}. Put it back, or run: benchctl archive mend BACKUP",
                  path.string(), what));
}

}  // namespace

Manifest Manifest::Read(Tables& tables) {
  const ArchiveState state = ArchiveTables(tables).State();
  Manifest manifest{state.dataset, state.generation};
  manifest.parts = ArchiveTables(tables).Parts(manifest.has_all_parts);
  return manifest;
}

std::set<std::string> Manifest::Paths() const {
  std::set<std::string> paths;
  for (const stored::Part& part : parts) {
    for (const stored::File& file : part.files()) paths.insert(PathOf(part, file));
  }
  return paths;
}

std::string Manifest::PathOf(const stored::Part& part, const stored::File& file) const {
  return fmt::format("{}/month={}/{}-{}.parquet", file.kind(), part.month(), dataset, file.name());
}

const stored::File& FileOf(const stored::Part& part, std::string_view kind) {
  const auto found = std::ranges::find(part.files(), kind, &stored::File::kind);
  return found == part.files().end() ? stored::File::default_instance() : *found;
}

int64_t BytesOf(const stored::Part& part) {
  int64_t bytes = 0;
  for (const stored::File& file : part.files()) bytes += file.bytes();
  return bytes;
}

absl::StatusOr<std::string> Folder::Alias() {
  RETURN_IF_ERROR(MakeFolders(path_));
  UniqueFd fresh(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!fresh.is_open()) return SystemError("open " + path_.string());
  const std::lock_guard lock(mutex_);
  if (!alias_.is_open()) {
    alias_ = std::move(fresh);
  } else if (dup3(fresh.get(), alias_.get(), O_CLOEXEC) < 0) {
    return SystemError("open " + path_.string());
  }
  return fmt::format("/proc/self/fd/{}/", alias_.get());
}

absl::StatusOr<std::optional<Marker>> Folder::ReadMarker() const {
  const fs::path file = path_ / kMarker;
  if (!Exists(file)) return std::nullopt;
  const auto json = ParseJson(ReadFile(file, 64 * kMiB).value_or(""));
  if (!json.ok()) return Lost(file, "damaged");
  if (const auto& version = Member(*json, "version"); version != kFormatVersion) {
    return Failure("{} has the version {}, and this release reads {}. Upgrade Delta Bench.",
                   file.string(), Describe(version), kFormatVersion);
  }
  const auto& dataset = Member(*json, "dataset");
  const auto& generation = Member(*json, "generation");
  if (!dataset.is_string() || !generation.is_number_integer()) return Lost(file, "damaged");
  return Marker{dataset, generation};
}

absl::Status Folder::CheckIdentity(const std::optional<Marker>& marker,
                                   const Manifest& manifest) const {
  if (!marker) return manifest.parts.empty() ? absl::OkStatus() : Lost(path_ / kMarker, "missing");
  if (marker->dataset != manifest.dataset) {
    return Failure(
        "the archive in {} is of the dataset {}, but the database is of {}. Use the folder and the "
        "database that belong together, or give a new database a new folder.",
        path_.string(), Quote(marker->dataset), Quote(manifest.dataset));
  }
  if (marker->generation <= manifest.generation) return absl::OkStatus();
  return Failure(
      "the database is older than the archive in {}, and would hide some of its results. Use the "
      "current database, or restore both from one `benchctl backup`.",
      path_.string());
}

absl::Status Folder::WriteMarker(const Manifest& manifest) const {
  nlohmann::ordered_json json = {{"version", kFormatVersion},
                                 {"dataset", manifest.dataset},
                                 {"generation", manifest.generation}};
  for (const char* kind : kKinds) {
    auto& files = json[kind] = nlohmann::ordered_json::array();
    for (const stored::Part& part : manifest.parts)
      files.push_back(manifest.PathOf(part, FileOf(part, kind)));
  }
  const std::string text = Dump(json);
  if (ReadFile(path_ / kMarker, text.size()).value_or("") == text) return absl::OkStatus();
  const fs::path staged = path_ / manifest.Staging() / kMarker;
  RETURN_IF_ERROR(WriteFile(staged, text));
  RETURN_IF_ERROR(Rename(staged, path_ / kMarker));
  RETURN_IF_ERROR(Flush(path_));
  return Flush(path_ / "..");
}

absl::Status Folder::CheckQuickly(const std::string& name, const stored::File& file) {
  const std::string stamp = Stamp(path_ / name);
  if (stamp.empty()) return Lost(path_ / name, "missing");
  if (const std::lock_guard lock(mutex_); checked_.contains(name) && checked_[name].first == stamp)
    return checked_[name].second;
  return stamp == file.stamp() ? absl::OkStatus() : CheckFully(name, file);
}

absl::Status Folder::CheckFully(const std::string& name, const stored::File& file) {
  const std::string stamp = Stamp(path_ / name);
  if (stamp.empty()) return Lost(path_ / name, "missing");
  const absl::StatusOr<std::string> digest = Sha256OfFile(path_ / name);
  absl::Status outcome;
  if (digest.value_or("") != file.sha256()) {
    outcome = Lost(path_ / name, digest.ok() ? "damaged" : "unreadable");
    // Touched, it is also hashed by the next controller.
    if (stamp == file.stamp()) utimensat(AT_FDCWD, (path_ / name).c_str(), nullptr, 0);
  }
  const std::lock_guard lock(mutex_);
  checked_[name] = {stamp, outcome};
  return outcome;
}

absl::Status Folder::Place(const fs::path& staged, const std::string& name,
                           stored::File& file) const {
  const fs::path target = path_ / name;
  RETURN_IF_ERROR(Flush(staged));
  ASSIGN_OR_RETURN(*file.mutable_sha256(), Sha256OfFile(staged));
  RETURN_IF_ERROR(MakeFolders(target.parent_path()));
  // Unlike a rename, a link never replaces, on any file system.
  if (link(staged.c_str(), target.c_str()) != 0 || unlink(staged.c_str()) != 0)
    return SystemError("write " + target.string());
  for (const fs::path& folder : {target.parent_path(), path_ / file.kind(), path_})
    RETURN_IF_ERROR(Flush(folder));
  std::error_code error;
  file.set_bytes(static_cast<int64_t>(fs::file_size(target, error)));
  file.set_stamp(Stamp(target));
  return error ? SystemError("read " + target.string(), error.value()) : absl::OkStatus();
}

absl::Status Folder::PutBack(const fs::path& sound, const std::string& name) const {
  const fs::path copy = sound.string() + ".copy";
  const fs::path target = path_ / name;
  if (std::error_code error; !fs::copy_file(sound, copy, error))
    return SystemError("write " + copy.string(), error.value());
  RETURN_IF_ERROR(Flush(copy));
  RETURN_IF_ERROR(MakeFolders(target.parent_path()));
  RETURN_IF_ERROR(Rename(copy, target));
  return Flush(target.parent_path());
}

std::vector<fs::path> Folder::FilesBut(const Manifest& manifest,
                                       const std::set<std::string>& needed) const {
  std::string any_name;
  for (int digit = 0; digit < 16; ++digit) any_name += "[0-9a-f]";
  std::vector<fs::path> unneeded;
  for (const char* kind : kKinds) {
    const std::string ours =
        fmt::format("{}/month=*/{}-{}.parquet", kind, manifest.dataset, any_name);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path_ / kind, error), end; entry != end;
         entry.increment(error)) {
      const std::string name = entry->path().lexically_relative(path_);
      if (fnmatch(ours.c_str(), name.c_str(), FNM_PATHNAME) == 0 && !needed.contains(name))
        unneeded.push_back(*entry);
    }
  }
  return unneeded;
}

absl::Status Folder::RemoveAllBut(const Manifest& manifest,
                                  const std::set<std::string>& needed) const {
  // Those of a part that we can't read would look like orphans.
  if (manifest.has_all_parts) {
    for (const fs::path& file : FilesBut(manifest, needed)) RETURN_IF_ERROR(RemoveTree(file));
  }
  return RemoveTree(path_ / manifest.Staging());
}

}  // namespace bench::archive
