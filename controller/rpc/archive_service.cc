#include <absl/time/clock.h>

#include "base/log.h"
#include "controller/archive/audit.h"
#include "controller/archive/edits.h"
#include "controller/archive/history.h"
#include "controller/archive/imports.h"
#include "controller/archive/job_search.h"
#include "controller/archive/mending.h"
#include "controller/archive/query_process.h"
#include "controller/backup/contents.h"
#include "controller/backup/schedule.h"
#include "controller/rpc/services.h"
#include "proto/archive_service.grpc.pb.h"

namespace bench {
namespace {

using grpc::ServerContext;

// A client would try an outage again, and on a full disk it would for half an hour.
absl::Status AsFinal(const absl::Status& status) {
  return absl::IsUnavailable(status) ? Failure("{}", Message(status)) : status;
}

template <typename Item>
auto WriterOf(grpc::ServerWriter<Item>* writer) {
  return
      [writer](const Item& item) { return writer->Write(item) ? absl::OkStatus() : Interrupted(); };
}

class ArchiveService final : public stored::Archive::Service {
 public:
  explicit ArchiveService(Gate& gate)
      : gate_(gate), context_(gate.context()), dataset_(context_.dataset) {}

  grpc::Status Maintain(ServerContext* call, const stored::MaintainRequest* request,
                        stored::Storage* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      RETURN_IF_ERROR(AsFinal(context_.maintenance.Run(request->all(), absl::Now(), cancelled)));
      return Describe(*reply);
    });
  }

  grpc::Status GetStorage(ServerContext* call, const stored::Empty* /*request*/,
                          stored::Storage* reply) override {
    return gate_.ServeOperator(call,
                               [&](const Cancelled& /*cancelled*/) { return Describe(*reply); });
  }

  grpc::Status Audit(ServerContext* call, const stored::Empty* /*request*/,
                     stored::Findings* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      ASSIGN_OR_RETURN(*reply, archive::Audit(dataset_, cancelled));
      return absl::OkStatus();
    });
  }

  grpc::Status Amend(ServerContext* call, const stored::AmendRequest* request,
                     stored::AmendReceipt* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      ASSIGN_OR_RETURN(const int64_t version, archive::Amend(dataset_, *request, cancelled));
      if (request->amendment().deleted()) {
        TroubleLog("dropping lost files")
            .Note(archive::Mender(dataset_, cancelled).DropDeletedParts());
        const OwnJobs jobs{dataset_, context_.queue, context_.submitter};
        TroubleLog("tidying the mirrors").Note(jobs.Tidy(cancelled));
      }
      reply->set_job(request->amendment().job());
      reply->set_version(version);
      return absl::OkStatus();
    });
  }

  grpc::Status Exclude(ServerContext* call, const stored::ExcludeRequest* request,
                       stored::Empty* /*reply*/) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      return archive::Exclude(dataset_, *request, cancelled);
    });
  }

  grpc::Status Attach(ServerContext* call, const stored::AttachRequest* request,
                      stored::Empty* /*reply*/) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      return archive::Attach(dataset_, *request, cancelled);
    });
  }

  grpc::Status Import(ServerContext* call, const stored::ImportRequest* request,
                      stored::ImportReceipts* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& /*cancelled*/) {
      ASSIGN_OR_RETURN(*reply, archive::Import(context_.store, *request, absl::Now()));
      return absl::OkStatus();
    });
  }

  grpc::Status GetHistory(ServerContext* call, const stored::HistoryRequest* request,
                          stored::History* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      ASSIGN_OR_RETURN(archive::Snapshot snapshot, dataset_.Read(cancelled));
      ASSIGN_OR_RETURN(*reply, archive::ReadHistory(dataset_.store(), snapshot,
                                                    context_.submitter.branches(), *request));
      return absl::OkStatus();
    });
  }

  grpc::Status ListRuns(ServerContext* call, const stored::RunsRequest* request,
                        stored::RunListing* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      ASSIGN_OR_RETURN(archive::Snapshot snapshot, dataset_.Read(cancelled));
      const auto listing = archive::ListRuns(dataset_.store(), snapshot, *request);
      if (absl::IsOutOfRange(listing.status())) return BadInput("{}", Message(listing.status()));
      ASSIGN_OR_RETURN(*reply, listing);
      return absl::OkStatus();
    });
  }

  grpc::Status Query(ServerContext* call, const stored::QueryRequest* request,
                     grpc::ServerWriter<stored::QueryRows>* writer) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      return archive::QueryInOwnProcess(dataset_, *request, cancelled, WriterOf(writer));
    });
  }

  grpc::Status Backup(ServerContext* call, const stored::Empty* /*request*/,
                      grpc::ServerWriter<stored::FilePiece>* writer) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      return AsFinal(
          archive::Backup(dataset_, context_.submitter.branches(), cancelled, WriterOf(writer)));
    });
  }

  grpc::Status Restore(ServerContext* call, grpc::ServerReader<stored::FilePiece>* reader,
                       stored::Storage* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      const absl::Status restored =
          archive::Restore(dataset_, context_.submitter.branches(), cancelled,
                           [&](stored::FilePiece& piece) { return reader->Read(&piece); });
      context_.queue.Reload();
      RETURN_IF_ERROR(AsFinal(restored));
      return Describe(*reply);
    });
  }

  grpc::Status ListBackups(ServerContext* call, const stored::Empty* /*request*/,
                           stored::BackupListing* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      if (context_.backups == nullptr) return BadInput("name the bucket, as s3://BUCKET/FOLDER.");
      const auto listing = context_.backups->List(cancelled);
      if (listing.ok()) *reply = *listing;
      return AsFinal(listing.status());
    });
  }

  grpc::Status FindLostFiles(ServerContext* call, const stored::Empty* /*request*/,
                             stored::LostFiles* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      ASSIGN_OR_RETURN(*reply, archive::FindLostFiles(dataset_, cancelled));
      return absl::OkStatus();
    });
  }

  grpc::Status Mend(ServerContext* call, grpc::ServerReader<stored::MendRequest>* reader,
                    stored::MendReceipt* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      const auto receipt = archive::Mend(dataset_, cancelled, [&](stored::MendRequest& request) {
        return reader->Read(&request);
      });
      RETURN_IF_ERROR(AsFinal(receipt.status()));
      ASSIGN_OR_RETURN(const stored::Storage storage, context_.maintenance.Describe());
      *reply = *receipt;
      *reply->mutable_damage() = storage.damage();
      return absl::OkStatus();
    });
  }

 private:
  absl::Status Describe(stored::Storage& storage) {
    ASSIGN_OR_RETURN(storage, context_.maintenance.Describe());
    return absl::OkStatus();
  }

  Gate& gate_;
  const ServiceContext& context_;
  archive::Dataset& dataset_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeArchiveService(Gate& gate) {
  return std::make_unique<ArchiveService>(gate);
}

}  // namespace bench
