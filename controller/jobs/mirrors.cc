#include "controller/jobs/mirrors.h"

#include <absl/cleanup/cleanup.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMaxRememberedCommits = 20000;

// Changes when anything in the folder does. Empty if that can't be told.
std::string Stamp(const fs::path& folder) {
  // An edit right after a look may leave a file's times as they were.
  constexpr time_t kSettledSeconds = 2;
  std::vector<std::string> parts;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    struct stat info{};
    // A snapshot may hold the file behind a link.
    const auto look = entry->is_regular_file(error) ? stat : lstat;
    if (look(entry->path().c_str(), &info) != 0 || info.st_ctime + kSettledSeconds > time(nullptr))
      return "";
    parts.push_back(fmt::format("{} {} {}.{}", entry->path().string(), info.st_ino,
                                info.st_ctim.tv_sec, info.st_ctim.tv_nsec));
  }
  return error ? "" : ContentKey(parts);
}

}  // namespace

Mirrors::Shared& Mirrors::SharedOf(const std::string& scope) {
  const std::lock_guard lock(mutex_);
  return by_scope_[scope];
}

Mirrors::Hold Mirrors::TakeHold() {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] { return !is_tidying_; });
  ++holds_;
  return {nullptr, [this](void* /*none*/) {
            const std::lock_guard leaving(mutex_);
            --holds_;
            released_.notify_all();
          }};
}

absl::Status Mirrors::Tidy(const NeededObjects& needed, const Cancelled& cancelled) {
  {
    std::unique_lock lock(mutex_);
    const auto is_free = [&] { return holds_ == 0 && !is_tidying_; };
    if (!released_.wait_for(lock, std::chrono::seconds(2), is_free)) return absl::OkStatus();
    is_tidying_ = true;
    by_scope_.clear();
  }
  const absl::Cleanup end = [&] {
    const std::lock_guard lock(mutex_);
    is_tidying_ = false;
    released_.notify_all();
  };
  ASSIGN_OR_RETURN(const std::set<std::string> objects, needed());
  const auto oldest = fs::file_time_type::clock::now() - absl::ToChronoHours(kKeepUnused);
  absl::Status outcome;
  std::error_code ignored;
  for (const auto& mirror : fs::directory_iterator(root_, ignored)) {
    const fs::file_time_type last_use = mirror.last_write_time(ignored);
    // Without a HEAD, it was never finished.
    const auto kept = Exists(mirror.path() / "HEAD") ? Mirror::Tidy(mirror, objects, cancelled) : 0;
    fs::last_write_time(mirror, last_use, ignored);
    outcome.Update(kept.ok() && *kept == 0 && last_use < oldest ? RemoveTree(mirror)
                                                                : kept.status());
  }
  return outcome;
}

Mirrors::Visit::Visit(Mirrors& mirrors, const std::string& scope, Mirror::Source source)
    : hold_(mirrors.TakeHold()),
      memory_mutex_(mirrors.mutex_),
      shared_(mirrors.SharedOf(scope)),
      folder_(mirrors.Folder(scope)),
      source_(std::move(source)) {}

absl::Status Mirrors::Visit::Enter() {
  if (mirror_) return absl::OkStatus();

  ASSIGN_OR_RETURN(Mirror opened, Mirror::Open(folder_, source_));
  mirror_.emplace(std::move(opened));
  return absl::OkStatus();
}

absl::StatusOr<v1::Side> Mirrors::Visit::Pin(const std::string& ref,
                                             const std::vector<std::string>& trusted_refs) {
  const std::string key = ref + "\n" + Join(trusted_refs, "\n");
  if (const std::lock_guard lock(memory_mutex_); shared_.commits.contains(key))
    return shared_.commits[key];
  RETURN_IF_ERROR(Enter());
  const bool had_fetched = mirror_->has_fetched();
  absl::StatusOr<v1::Side> side = mirror_->Pin(ref, trusted_refs);
  const std::lock_guard lock(memory_mutex_);
  // A fetch may change which commits are trusted.
  if (had_fetched != mirror_->has_fetched() || shared_.commits.size() >= kMaxRememberedCommits) {
    shared_.commits.clear();
  }
  // What is missing now may be there the next time.
  const bool is_whole = side.ok() && side->missing_submodules().empty() && side->left_out().empty();
  if (is_whole && side->commit() == ref) shared_.commits[key] = *side;
  return side;
}

absl::StatusOr<std::string> Mirrors::Visit::MergeBase(const v1::Side& base,
                                                      const v1::Side& candidate) {
  RETURN_IF_ERROR(Enter());
  return mirror_->MergeBase(base, candidate);
}

absl::StatusOr<std::vector<std::string>> Mirrors::Visit::FirstParents(const v1::Side& first,
                                                                      const v1::Side& last) {
  RETURN_IF_ERROR(Enter());
  return mirror_->FirstParents(first, last);
}

absl::StatusOr<std::map<std::string, std::string>> Mirrors::Visit::Reverts(const v1::Side& first,
                                                                           const v1::Side& last) {
  RETURN_IF_ERROR(Enter());
  return mirror_->Reverts(first, last);
}

absl::StatusOr<std::string> Mirrors::Visit::SnapshotFile(const fs::path& file) {
  RETURN_IF_ERROR(Enter());
  return mirror_->SnapshotFile(file);
}

absl::StatusOr<std::string> Mirrors::Visit::Snapshot(const fs::path& folder) {
  const std::string stamp = Stamp(folder);
  if (const std::lock_guard lock(memory_mutex_);
      !stamp.empty() && shared_.snapshots[folder].first == stamp) {
    return shared_.snapshots[folder].second;
  }
  RETURN_IF_ERROR(Enter());
  ASSIGN_OR_RETURN(std::string tree, mirror_->Snapshot(folder));
  const std::lock_guard lock(memory_mutex_);
  shared_.snapshots[folder] = {stamp, tree};
  return tree;
}

}  // namespace bench
