#include "client/archive_client.h"

#include "client/calls.h"
#include "proto/archive_service.grpc.pb.h"

namespace bench {
namespace {

using enum Connection::Patience;
using Archive = stored::Archive::Stub;

absl::Status Once(Connection& connection, const Connection::Attempt& attempt) {
  // This one waits for a controller that is just starting.
  RETURN_IF_ERROR(Ask(connection, kBrief, &Archive::GetStorage, stored::Empty()).status());
  return connection.Repeat(kLasting, [&](Call& call, const auto& channel) {
    return WithoutRetry(attempt(call, channel));
  });
}

}  // namespace

absl::StatusOr<stored::Storage> ArchiveClient::Maintain(bool all) {
  stored::MaintainRequest request;
  request.set_all(all);
  return Ask(connection_, kLasting, &Archive::Maintain, request);
}

absl::StatusOr<stored::Storage> ArchiveClient::Storage() {
  return Ask(connection_, kBrief, &Archive::GetStorage, stored::Empty());
}

absl::StatusOr<stored::Findings> ArchiveClient::Audit() {
  return Ask(connection_, kLasting, &Archive::Audit, stored::Empty());
}

absl::StatusOr<stored::AmendReceipt> ArchiveClient::Amend(const stored::AmendRequest& request) {
  return Ask(connection_, kBrief, &Archive::Amend, request);
}

absl::Status ArchiveClient::Exclude(const stored::ExcludeRequest& request) {
  return Ask(connection_, kBrief, &Archive::Exclude, request).status();
}

absl::Status ArchiveClient::Attach(const stored::AttachRequest& request) {
  return Ask(connection_, kLasting, &Archive::Attach, request).status();
}

absl::StatusOr<stored::ImportReceipts> ArchiveClient::Import(const stored::ImportRequest& request) {
  return Ask(connection_, kLasting, &Archive::Import, request);
}

absl::StatusOr<stored::History> ArchiveClient::History(const stored::HistoryRequest& request) {
  return Ask(connection_, kBrief, &Archive::GetHistory, request);
}

absl::StatusOr<stored::RunListing> ArchiveClient::Runs(const stored::RunsRequest& request) {
  return Ask(connection_, kBrief, &Archive::ListRuns, request);
}

absl::StatusOr<stored::QueryRows> ArchiveClient::Query(const stored::QueryRequest& request) {
  stored::QueryRows all;
  const auto keep = [&](const stored::QueryRows& rows) {
    all.MergeFrom(rows);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Once(connection_, [&](Call& call, const auto& channel) {
    return ReadAll(connection_, call, Archive(channel).Query(call.context(), request), keep);
  }));
  return all;
}

absl::StatusOr<stored::BackupListing> ArchiveClient::Backups() {
  return Ask(connection_, kLasting, &Archive::ListBackups, stored::Empty());
}

absl::StatusOr<stored::LostFiles> ArchiveClient::LostFiles() {
  return Ask(connection_, kLasting, &Archive::FindLostFiles, stored::Empty());
}

absl::Status ArchiveClient::Backup(
    const std::function<absl::Status(const stored::FilePiece&)>& take) {
  return Once(connection_, [&](Call& call, const auto& channel) {
    return ReadAll(connection_, call, Archive(channel).Backup(call.context(), {}), take);
  });
}

absl::StatusOr<stored::Storage> ArchiveClient::Restore(
    const std::function<bool(stored::FilePiece&)>& next) {
  stored::Storage storage;
  RETURN_IF_ERROR(Once(connection_, [&](Call& call, const auto& channel) {
    const auto writer = Archive(channel).Restore(call.context(), &storage);
    for (stored::FilePiece piece; next(piece) && writer->Write(piece);) {
    }
    writer->WritesDone();
    return call.Outcome(writer->Finish());
  }));
  return storage;
}

absl::StatusOr<stored::MendReceipt> ArchiveClient::Mend(
    const std::function<bool(stored::FilePiece&)>& next, bool gives_up) {
  stored::MendReceipt receipt;
  RETURN_IF_ERROR(Once(connection_, [&](Call& call, const auto& channel) {
    const auto writer = Archive(channel).Mend(call.context(), &receipt);
    for (stored::MendRequest request;
         next && next(*request.mutable_piece()) && writer->Write(request);) {
    }
    stored::MendRequest last;
    last.set_gives_up(gives_up);
    writer->WriteLast(last, {});
    return call.Outcome(writer->Finish());
  }));
  return receipt;
}

}  // namespace bench
