#pragma once

#include "client/session.h"
#include "proto/archive_service.pb.h"

namespace bench {

namespace stored = v1::archive;

// The calls of proto/archive_service.proto.
class ArchiveClient {
 public:
  explicit ArchiveClient(Session& session) : connection_(session.connection()) {}

  absl::StatusOr<stored::Storage> Maintain(bool all);
  absl::StatusOr<stored::Storage> Storage();
  absl::StatusOr<stored::Findings> Audit();
  absl::StatusOr<stored::AmendReceipt> Amend(const stored::AmendRequest& request);
  absl::Status Exclude(const stored::ExcludeRequest& request);
  absl::Status Attach(const stored::AttachRequest& request);
  absl::StatusOr<stored::ImportReceipts> Import(const stored::ImportRequest& request);
  absl::StatusOr<stored::History> History(const stored::HistoryRequest& request);
  absl::StatusOr<stored::RunListing> Runs(const stored::RunsRequest& request);
  // All of the rows, in one message.
  absl::StatusOr<stored::QueryRows> Query(const stored::QueryRequest& request);
  absl::StatusOr<stored::BackupListing> Backups();
  absl::StatusOr<stored::LostFiles> LostFiles();

  // These try once, since half a stream can't be taken up again. `next` gives false at the end.
  absl::Status Backup(const std::function<absl::Status(const stored::FilePiece&)>& take);
  absl::StatusOr<stored::Storage> Restore(const std::function<bool(stored::FilePiece&)>& next);
  // `next` may be empty.
  absl::StatusOr<stored::MendReceipt> Mend(const std::function<bool(stored::FilePiece&)>& next,
                                           bool gives_up);

 private:
  Connection& connection_;
};

}  // namespace bench
