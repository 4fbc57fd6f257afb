#include "client/importer.h"

#include <set>

#include "base/signals.h"
#include "base/text.h"
#include "client/archive_client.h"
#include "proto/rpc.h"
#include "report/result_file.h"

namespace bench {
namespace {

constexpr size_t kBytesInRequest = kMiB;
constexpr size_t kMaxRunBytes = kMaxRequestBytes - 2 * kBytesInRequest;

class Importer {
 public:
  Importer(Session& session, std::string project)
      : session_(session), project_(std::move(project)) {}

  // Takes every .json file of a folder and of those in it, in the order of their names.
  absl::Status AddPath(const fs::path& path) {
    if (!IsFolder(path)) return AddFile(path);
    std::error_code error;
    if (!visited_.insert(fs::canonical(path, error)).second && !error) return absl::OkStatus();
    std::set<fs::path> entries;
    for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
      if (IsFolder(*entry) || Lowercase(entry->path().extension().string()) == ".json")
        entries.insert(*entry);
    }
    if (error) Refuse(path, fmt::format("{}: {}", path.string(), error.message()));
    for (const fs::path& entry : entries) RETURN_IF_ERROR(AddPath(entry));
    return absl::OkStatus();
  }

  absl::Status Flush() {
    ASSIGN_OR_RETURN(const stored::ImportReceipts answer, ArchiveClient(session_).Import(request_));
    for (int i = 0; i < answer.receipts_size(); ++i) {
      const auto& receipt = answer.receipts(i);
      if (!receipt.refusal().empty()) {
        Refuse(files_.at(i), files_.at(i).string() + ": " + receipt.refusal());
        continue;
      }
      (receipt.is_new() ? outcome.imported : outcome.known)
          .emplace_back(files_.at(i), std::to_string(receipt.job()));
    }
    request_.Clear();
    files_.clear();
    bytes_ = 0;
    return absl::OkStatus();
  }

  ImportOutcome outcome;

 private:
  void Refuse(const fs::path& file, const std::string& why) {
    session_.Say("Refused " + PrintableLine(why));
    outcome.refused.emplace_back(file, why);
  }

  absl::Status AddFile(const fs::path& path) {
    if (StopRequested()) return Interrupted();
    absl::StatusOr<ResultFile> file = ResultFile::Read(path);
    if (!file.ok()) {
      Refuse(path, Message(file.status()));
      return absl::OkStatus();
    }
    if (file->rejected_samples > 0) {
      session_.Say(fmt::format("{}: left out {} with a time of zero or less",
                               PrintableLine(path.string()),
                               Count(file->rejected_samples, "sample")));
    }
    stored::ImportedRun run = std::move(*file).AsImport(project_);
    const size_t bytes = run.ByteSizeLong();
    if (bytes > kMaxRunBytes) {
      Refuse(path, fmt::format("{}: its results exceed the limit of {} MiB. Split it by suite.",
                               path.string(), kMaxRunBytes / kMiB));
      return absl::OkStatus();
    }
    *request_.add_runs() = std::move(run);
    files_.push_back(path);
    bytes_ += bytes;
    return bytes_ < kBytesInRequest ? absl::OkStatus() : Flush();
  }

  Session& session_;
  std::string project_;
  std::set<fs::path> visited_;  // Links can lead in a circle.
  stored::ImportRequest request_;
  std::vector<fs::path> files_;
  size_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<ImportOutcome> ImportResultFiles(Session& session, const std::string& project,
                                                const std::vector<std::string>& paths) {
  Importer importer(session, project);
  for (const std::string& path : paths) RETURN_IF_ERROR(importer.AddPath(path));
  RETURN_IF_ERROR(importer.Flush());
  return std::move(importer.outcome);
}

}  // namespace bench
