#include "controller/archive/attachments.h"

#include <absl/strings/numbers.h>

#include "base/digest.h"
#include "base/text.h"
#include "controller/store/archive_tables.h"
#include "proto/rpc.h"
#include "report/stacks.h"

namespace bench::archive {
namespace {

constexpr size_t kLongestName = 200;
constexpr int kMostExplainingJobs = 10000;

absl::Status CheckName(const std::string& name) {
  if (name.starts_with(kPrefixOfFlameFiles) && name.ends_with(".svg"))
    return BadInput("{} is named like the job's own flame graphs. Pass another --name.",
                    Quote(name));
  if (!name.empty() && name.size() <= kLongestName && PrintableLine(name) == name && name != "." &&
      name != ".." && name.find_first_of("/\\") == std::string::npos)
    return absl::OkStatus();
  return BadInput("a name must be printable text of up to {} bytes, with no slash. Pass --name.",
                  kLongestName);
}

}  // namespace

absl::Status Attachments::Put(int64_t job, const std::string& data) const {
  const fs::path file = PathOf(job, Sha256(data));
  size_t files = 1;
  size_t bytes = data.size();
  std::error_code ignored;
  for (const fs::directory_entry& other : fs::directory_iterator(file.parent_path(), ignored)) {
    if (other.path() == file) continue;
    ++files;
    bytes += other.file_size(ignored);
  }
  if (data.size() > kMaxAttachmentBytes || bytes > kMostBytesOfJob || files > kMostFilesOfJob) {
    return BadInput("a job may have {} attachments of up to {} MiB each, and {} MiB in all.",
                    kMostFilesOfJob, kMaxAttachmentBytes / kMiB, kMostBytesOfJob / kMiB);
  }
  return WriteFile(file, data);
}

absl::Status Attachments::Attach(int64_t job, const std::string& name,
                                 const std::string& data) const {
  RETURN_IF_ERROR(CheckName(name));
  if (data.empty()) return BadInput("{} is empty, so there is nothing to attach.", Quote(name));
  v1::Attachment added;
  added.set_name(name);
  added.set_sha256(Sha256(data));
  added.set_bytes(static_cast<int64_t>(data.size()));
  ASSIGN_OR_RETURN(const std::vector<v1::Attachment> present, store_.Get([&](Tables& tables) {
    return ArchiveTables(tables).AttachmentsOf(job);
  }));
  const auto same_name = std::ranges::find(present, name, &v1::Attachment::name);
  if (same_name != present.end() && same_name->sha256() != added.sha256())
    return BadInput("job {} has another file named {}. Pass another --name.", job, Quote(name));
  if (same_name == present.end() && present.size() >= kMostFilesOfJob)
    return BadInput("a job may have {} attachments.", kMostFilesOfJob);
  RETURN_IF_ERROR(Put(job, data));
  return store_.Transact([&](Tables& tables) {
    ArchiveTables(tables).AddAttachment(job, added);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> Attachments::Get(int64_t job, const std::string& digest) const {
  if (!IsMadeOf(digest, "")) return BadInput("{} is not an attachment's digest.", Quote(digest));
  ASSIGN_OR_RETURN(const bool is_deleted, store_.Get([&](Tables& tables) {
    return ArchiveTables(tables).IsDeleted(job);
  }));
  if (is_deleted) return BadInput("job {} was deleted.", job);
  absl::StatusOr<std::string> data = ReadFile(PathOf(job, digest), kMaxAttachmentBytes);
  if (data.ok() && Sha256(*data) == digest) return data;
  return absl::NotFoundError(fmt::format("a file of job {} is {}. A backup may have it.", job,
                                         data.ok() ? "damaged" : "gone"));
}

absl::Status Attachments::Tidy() const {
  ASSIGN_OR_RETURN(const std::vector<int64_t> jobs, store_.Get([](Tables& tables) {
    std::vector<int64_t> deleted;
    for (const auto& [version, edit] : ArchiveTables(tables).AllEdits()) {
      if (!edit.deleted()) continue;
      deleted.push_back(edit.job());
      std::ranges::copy(tables.ExplainingJobs(edit.job(), kMostExplainingJobs),
                        std::back_inserter(deleted));
    }
    return deleted;
  }));
  ASSIGN_OR_RETURN(const auto attached, store_.Get([](Tables& tables) {
    return ArchiveTables(tables).AttachedFiles();
  }));
  std::error_code ignored;
  for (const int64_t job : jobs) {
    // What a person has attached to an explanation stays with that.
    for (const auto& file : fs::directory_iterator(PathOf(job, ""), ignored)) {
      if (!attached.contains({job, file.path().filename()})) RETURN_IF_ERROR(RemoveTree(file));
    }
    fs::remove(PathOf(job, ""), ignored);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<std::pair<int64_t, std::string>>> Attachments::All() const {
  ASSIGN_OR_RETURN(
      auto files, store_.Get([](Tables& tables) { return ArchiveTables(tables).AttachedFiles(); }));
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator(folder_, ignored)) {
    int64_t job = 0;
    if (!absl::SimpleAtoi(folder.path().filename().string(), &job)) continue;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
      if (IsMadeOf(file.path().filename().string(), "")) files.emplace(job, file.path().filename());
    }
  }
  return files;
}

}  // namespace bench::archive
