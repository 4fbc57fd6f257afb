#include "cli/archive_session.h"

#include "base/text.h"
#include "cli/calls.h"
#include "cli/job_flags.h"
#include "cli/options.h"
#include "proto/archive_service.grpc.pb.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

using enum Connection::Patience;
using Archive = stored::Archive::Stub;

absl::Status Once(Connection& connection, const Connection::Attempt& attempt) {
  // This one waits for a controller that is just starting.
  RETURN_IF_ERROR(Ask(connection, kBrief, &Archive::GetStorage, stored::Empty()).status());
  return connection.Repeat(
      kLasting, [&](Call& call, const auto& channel) { return ForGood(attempt(call, channel)); });
}

absl::StatusOr<std::string> NameOf(Connection& connection, const v1::ProjectChoice& choice) {
  ASSIGN_OR_RETURN(const v1::ProjectDescription project,
                   Ask(connection, kBrief, &v1::Jobs::Stub::DescribeProject, choice));
  return project.name();
}

}  // namespace

absl::StatusOr<std::string> ProjectFilter(Connection& connection, const Arguments& arguments) {
  if (!arguments.Has(options::kProject)) return "";
  const v1::ProjectChoice choice = ReadProject(arguments);
  const bool is_file = choice.project().starts_with('/');
  return is_file ? NameOf(connection, choice) : PrintableLine(choice.project());
}

ArchiveSession::ArchiveSession(std::unique_ptr<Connection> connection)
    : connection_(std::move(connection)) {}
ArchiveSession::ArchiveSession(ArchiveSession&&) noexcept = default;
ArchiveSession::~ArchiveSession() = default;

absl::StatusOr<ArchiveSession> ArchiveSession::Open(const Arguments& arguments) {
  ASSIGN_OR_RETURN(auto connection, Connection::Open(arguments));
  return ArchiveSession(std::move(connection));
}

absl::StatusOr<std::string> ArchiveSession::ProjectName(const Arguments& arguments) {
  return NameOf(*connection_, ReadProject(arguments));
}

absl::StatusOr<stored::Storage> ArchiveSession::Maintain(bool all) {
  stored::MaintainRequest request;
  request.set_all(all);
  return Ask(*connection_, kLasting, &Archive::Maintain, request);
}

absl::StatusOr<stored::Storage> ArchiveSession::Storage() {
  return Ask(*connection_, kBrief, &Archive::GetStorage, stored::Empty());
}

absl::StatusOr<stored::Findings> ArchiveSession::Audit() {
  return Ask(*connection_, kLasting, &Archive::Audit, stored::Empty());
}

absl::StatusOr<stored::AmendReceipt> ArchiveSession::Amend(const stored::Amendment& amendment) {
  stored::AmendRequest request;
  *request.mutable_amendment() = amendment;
  return Ask(*connection_, kBrief, &Archive::Amend, request);
}

absl::StatusOr<stored::ImportReceipts> ArchiveSession::Import(
    const stored::ImportRequest& request) {
  return Ask(*connection_, kLasting, &Archive::Import, request);
}

absl::StatusOr<stored::History> ArchiveSession::History(const stored::HistoryRequest& request) {
  return Ask(*connection_, kBrief, &Archive::GetHistory, request);
}

absl::StatusOr<stored::QueryRows> ArchiveSession::Query(const std::string& sql) {
  stored::QueryRequest request;
  request.set_sql(sql);
  stored::QueryRows all;
  const auto keep = [&](const stored::QueryRows& rows) {
    all.MergeFrom(rows);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Once(*connection_, [&](Call& call, const auto& channel) {
    return ReadAll(*connection_, call, Archive(channel).Query(call.context(), request), keep);
  }));
  return all;
}

absl::Status ArchiveSession::Backup(
    const std::function<absl::Status(const stored::FilePiece&)>& take) {
  return Once(*connection_, [&](Call& call, const auto& channel) {
    return ReadAll(*connection_, call, Archive(channel).Backup(call.context(), {}), take);
  });
}

absl::StatusOr<stored::Storage> ArchiveSession::Restore(
    const std::function<bool(stored::FilePiece&)>& next) {
  stored::Storage storage;
  RETURN_IF_ERROR(Once(*connection_, [&](Call& call, const auto& channel) {
    const auto writer = Archive(channel).Restore(call.context(), &storage);
    for (stored::FilePiece piece; next(piece) && writer->Write(piece);) {
    }
    writer->WritesDone();
    return call.Outcome(writer->Finish());
  }));
  return storage;
}

}  // namespace bench
