#pragma once

#include <memory>

#include "base/command_line.h"
#include "proto/archive_service.pb.h"

namespace bench {

namespace stored = v1::archive;
class Connection;

// The project that --project names, also one that has only results left. Empty without that flag.
absl::StatusOr<std::string> ProjectFilter(Connection& connection, const Arguments& arguments);

// What a command can ask of the archive (proto/archive_service.proto).
class ArchiveSession {
 public:
  static absl::StatusOr<ArchiveSession> Open(const Arguments& arguments);
  ArchiveSession(ArchiveSession&&) noexcept;
  ~ArchiveSession();

  Connection& connection() { return *connection_; }
  // The name of the project that --project chooses.
  absl::StatusOr<std::string> ProjectName(const Arguments& arguments);

  absl::StatusOr<stored::Storage> Maintain(bool all);
  absl::StatusOr<stored::Storage> Storage();
  absl::StatusOr<stored::Findings> Audit();
  absl::StatusOr<stored::AmendReceipt> Amend(const stored::Amendment& amendment);
  absl::StatusOr<stored::ImportReceipts> Import(const stored::ImportRequest& request);
  absl::StatusOr<stored::History> History(const stored::HistoryRequest& request);
  // All of the rows, in one message.
  absl::StatusOr<stored::QueryRows> Query(const std::string& sql);

  // These two try once, since half a stream can't be taken up again. `next` gives false at the end.
  absl::Status Backup(const std::function<absl::Status(const stored::FilePiece&)>& take);
  absl::StatusOr<stored::Storage> Restore(const std::function<bool(stored::FilePiece&)>& next);

 private:
  explicit ArchiveSession(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

}  // namespace bench
