#include <absl/time/clock.h>

#include "controller/rpc/services.h"
#include "proto/rpc.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

using grpc::ServerContext;

template <typename Message>
grpc::Status Reply(absl::StatusOr<Message> result, Message* reply) {
  if (result.ok()) *reply = *std::move(result);
  return ToRpc(result.status());
}

class JobsService final : public v1::Jobs::Service {
 public:
  explicit JobsService(const ServiceContext& context) : context_(context) {}

  grpc::Status DescribeProject(ServerContext* /*call*/, const v1::ProjectChoice* choice,
                               v1::ProjectDescription* reply) override {
    const absl::StatusOr<Profile> profile = context_.submitter.LoadProfile(*choice);
    if (profile.ok()) *reply = profile->description;
    return ToRpc(profile.status());
  }

  grpc::Status Submit(ServerContext* call, const v1::Submission* submission,
                      v1::JobId* reply) override {
    const Cancelled cancelled = [&] { return call->IsCancelled() || context_.is_stopping(); };
    absl::StatusOr<v1::JobSpec> spec = context_.submitter.Pin(*submission, cancelled);
    if (cancelled()) return ToRpc(Interrupted());
    if (!spec.ok()) return ToRpc(spec.status());
    const absl::StatusOr<int64_t> id = context_.queue.Add(*std::move(spec), absl::Now());
    reply->set_id(id.value_or(0));
    return ToRpc(id.status());
  }

  grpc::Status Watch(ServerContext* /*call*/, const v1::JobId* job,
                     grpc::ServerWriter<v1::JobStatus>* writer) override {
    while (!context_.is_stopping()) {
      const uint64_t seen = context_.queue.Changes();
      const absl::StatusOr<v1::JobStatus> status = context_.queue.Status(job->id());
      if (!status.ok()) return ToRpc(status.status());
      const bool goes_on = status->state() == v1::QUEUED || status->state() == v1::RUNNING;
      if (!writer->Write(*status) || !goes_on) return grpc::Status::OK;
      context_.queue.WaitForChange(seen, absl::Seconds(1));
    }
    return ToRpc(Outage("the controller is stopping"));
  }

  grpc::Status GetReport(ServerContext* /*call*/, const v1::ReportRequest* request,
                         v1::Report* reply) override {
    return Reply(context_.queue.Report(*request), reply);
  }

  grpc::Status GetPairs(ServerContext* /*call*/, const v1::JobId* id,
                        grpc::ServerWriter<v1::Pair>* writer) override {
    const absl::StatusOr<Job> job = context_.queue.Find(id->id());
    if (!job.ok()) return ToRpc(job.status());
    return ToRpc(Replay(*job, job->attempt, Tables::Events::kResults, [&](const v1::Event& event) {
      if (event.has_pair()) writer->Write(event.pair());
    }));
  }

  grpc::Status GetLog(ServerContext* /*call*/, const v1::JobId* id,
                      grpc::ServerWriter<v1::LogText>* writer) override {
    const absl::StatusOr<Job> job = context_.queue.Find(id->id());
    const auto write = [&](const std::string& text) {
      v1::LogText piece;
      piece.set_text(text);
      writer->Write(piece);
    };
    absl::Status status = job.status();
    for (int attempt = 1; status.ok() && attempt <= job->attempt; ++attempt) {
      if (attempt > 1) write(fmt::format("[attempt {}]\n", attempt));
      status =
          Replay(*job, attempt, Tables::Events::kLog, [&](auto& event) { write(event.log()); });
    }
    return ToRpc(status);
  }

  grpc::Status Cancel(ServerContext* /*call*/, const v1::JobId* job,
                      v1::JobStatus* reply) override {
    if (const absl::Status done = context_.queue.Cancel(job->id()); !done.ok()) return ToRpc(done);
    return Reply(context_.queue.Status(job->id()), reply);
  }

  grpc::Status Leave(ServerContext* /*call*/, const v1::Farewell* /*request*/,
                     v1::Farewell* reply) override {
    reply->set_stopping(context_.stop_if_unneeded());
    return grpc::Status::OK;
  }

 private:
  // Reads first and sends afterwards, so that a slow client does not hold the database.
  absl::Status Replay(const Job& job, int attempt, Tables::Events kind,
                      const std::function<void(const v1::Event&)>& send) const {
    std::vector<v1::Event> events;
    RETURN_IF_ERROR(context_.store.Transact([&](Tables& tables) {
      tables.ForEachEvent(job.id, attempt, kind,
                          [&](v1::Event& event) { events.push_back(std::move(event)); });
      return absl::OkStatus();
    }));
    for (const v1::Event& event : events) send(event);
    return absl::OkStatus();
  }

  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobsService(const ServiceContext& context) {
  return std::make_unique<JobsService>(context);
}

}  // namespace bench
