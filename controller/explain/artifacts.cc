#include "controller/explain/artifacts.h"

#include <absl/strings/numbers.h>

#include "base/digest.h"
#include "base/text.h"
#include "controller/store/archive_tables.h"
#include "proto/rpc.h"

namespace bench {

absl::Status Artifacts::Put(int64_t job, const std::string& data) const {
  const fs::path file = root_ / std::to_string(job) / Sha256(data);
  size_t files = 1;
  size_t bytes = data.size();
  std::error_code ignored;
  for (const fs::directory_entry& other : fs::directory_iterator(file.parent_path(), ignored)) {
    if (other.path() == file) continue;
    ++files;
    bytes += other.file_size(ignored);
  }
  if (data.size() > kMaxArtifactBytes || bytes > kMostBytesOfJob || files > kMostFilesOfJob) {
    return BadInput("a job may have {} artifacts of up to {} MiB each, and {} MiB in all.",
                    kMostFilesOfJob, kMaxArtifactBytes / kMiB, kMostBytesOfJob / kMiB);
  }
  return WriteFile(file, data);
}

absl::StatusOr<bool> Artifacts::IsDeleted(int64_t job) const {
  return store_.Get([&](Tables& tables) { return ArchiveTables(tables).IsDeleted(job); });
}

absl::StatusOr<std::string> Artifacts::Get(int64_t job, const std::string& digest) const {
  if (!IsMadeOf(digest, "")) return BadInput("{} is not an artifact's name.", Quote(digest));
  ASSIGN_OR_RETURN(const bool is_deleted, IsDeleted(job));
  if (is_deleted) return BadInput("job {} was deleted.", job);
  absl::StatusOr<std::string> data =
      ReadFile(root_ / std::to_string(job) / digest, kMaxArtifactBytes);
  if (data.ok() && Sha256(*data) == digest) return data;
  return absl::NotFoundError(fmt::format(
      "the stacks of job {} are {}. Run `benchctl explain` again.", job,
      data.ok() ? "damaged" : fmt::format("gone, since they are kept for {} days", kDaysKept)));
}

absl::Status Artifacts::Tidy(absl::Time now) const {
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(root_, ignored)) {
    int64_t job = 0;
    if (!absl::SimpleAtoi(folder.path().filename().string(), &job)) continue;
    const absl::Time written = absl::FromChrono(std::chrono::time_point_cast<std::chrono::seconds>(
        std::chrono::file_clock::to_sys(folder.last_write_time(ignored))));
    ASSIGN_OR_RETURN(const bool is_deleted, IsDeleted(job));
    if (is_deleted || now - written > kDaysKept * absl::Hours(24))
      RETURN_IF_ERROR(RemoveTree(folder.path()));
  }
  return absl::OkStatus();
}

}  // namespace bench
