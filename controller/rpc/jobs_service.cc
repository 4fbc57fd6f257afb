#include <absl/time/clock.h>

#include "base/digest.h"
#include "base/stopwatch.h"
#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"
#include "controller/jobs/assemble_report.h"
#include "controller/jobs/submission_check.h"
#include "controller/rpc/continuation.h"
#include "controller/rpc/services.h"
#include "proto/job_state.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;

constexpr double kSecondsBetweenSignsOfLife = 1;

std::string By(const Caller& caller) {
  return caller.Name().empty() ? "" : "by " + caller.Name() + ", ";
}

class JobsService final : public v1::Jobs::Service {
 public:
  explicit JobsService(Gate& gate)
      : gate_(gate), context_(gate.context()), queue_(context_.queue) {}

  grpc::Status DescribeProject(ServerContext* call, const v1::ProjectChoice* choice,
                               v1::ProjectDescription* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      ASSIGN_OR_RETURN(const Profile profile, context_.submitter.projects().Load(*choice));
      *reply = profile.description;
      return absl::OkStatus();
    });
  }

  grpc::Status Submit(ServerContext* call, const v1::Submission* submission,
                      v1::Receipt* reply) override {
    return Serve(call, [&](const Caller& caller) {
      RETURN_IF_ERROR(context_.CheckWantedRunner(submission->runner()));
      const Cancelled cancelled = [&] { return call->IsCancelled() || context_.is_stopping(); };
      const Mirrors::Hold hold = context_.submitter.HoldMirrors();
      absl::StatusOr<v1::JobSpec> spec = context_.submitter.Pin(*submission, cancelled);
      RETURN_IF_ERROR(gate_.Recheck(caller));
      RETURN_IF_ERROR(spec.status());
      v1::Submission content = *submission;
      content.mutable_settings()->clear_storage_credentials();  // It is new each time.
      const NewJob job{*std::move(spec), submission->key(), submission->background(),
                       ContentKey({content.SerializeAsString()}), caller.Name()};
      ASSIGN_OR_RETURN(*reply, queue_.Add(job, absl::Now()));
      const std::string& secrets = submission->settings().storage_credentials();
      if (secrets.empty()) return absl::OkStatus();
      ASSIGN_OR_RETURN(const v1::Report got, ReaderOf(*call, reply->job()).Report());
      return context_.secrets.Rejoin(got.spec().settings().storage_credentials(), secrets);
    });
  }

  grpc::Status HoldSecrets(ServerContext* call, const v1::Secrets* secrets,
                           v1::Nothing* /*reply*/) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      return context_.secrets.Put(*secrets, absl::Now());
    });
  }

  grpc::Status Explain(ServerContext* call, const v1::ExplainRequest* request,
                       v1::Receipt* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      const Explanations explanations{context_.dataset, queue_, context_.submitter};
      ASSIGN_OR_RETURN(*reply, explanations.Request(*request, cancelled));
      return absl::OkStatus();
    });
  }

  grpc::Status Continue(ServerContext* call, const v1::ContinueRequest* request,
                        v1::Receipt* reply) override {
    return Serve(call, [&](const Caller& caller) {
      const Mirrors::Hold hold = context_.submitter.HoldMirrors();
      ASSIGN_OR_RETURN(v1::JobSpec spec, PinContinuation(context_, *request, [&] {
                         return call->IsCancelled() || context_.is_stopping();
                       }));
      const NewJob job{std::move(spec), request->key(), request->background(),
                       ContentKey({"continue", request->SerializeAsString()}), caller.Name()};
      ASSIGN_OR_RETURN(*reply, queue_.Add(job, absl::Now()));
      return absl::OkStatus();
    });
  }

  grpc::Status Answer(ServerContext* call, const v1::AnswerRequest* request,
                      v1::AnswerProgress* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      if (!context_.answer) return BadInput("a shared controller answers comments itself.");
      ASSIGN_OR_RETURN(*reply, context_.answer(*request));
      return absl::OkStatus();
    });
  }

  grpc::Status GetArtifact(ServerContext* call, const v1::ArtifactName* name,
                           v1::Artifact* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      ASSIGN_OR_RETURN(*reply->mutable_data(),
                       context_.dataset.attachments().Get(name->job(), name->digest()));
      return absl::OkStatus();
    });
  }

  grpc::Status Withdraw(ServerContext* call, const v1::Withdrawal* request,
                        v1::JobStatus* reply) override {
    return Serve(call, [&](const Caller& caller) {
      RETURN_IF_ERROR(CheckKey("key", request->key()));
      ASSIGN_OR_RETURN(const auto submitted, context_.store.Get([&](Tables& tables) {
        return tables.FindSubmission(request->key());
      }));
      if (submitted) RETURN_IF_ERROR(AwaitLatestPairs(submitted->job));
      ASSIGN_OR_RETURN(const int64_t job,
                       queue_.Withdraw(request->key(), absl::Now(), By(caller) + "with Ctrl-C"));
      return job == 0 ? absl::OkStatus() : Describe(job, *reply);
    });
  }

  grpc::Status Watch(ServerContext* call, const v1::JobId* job,
                     ServerWriter<v1::JobStatus>* writer) override {
    return Serve(call, [&](const Caller& caller) {
      Bell& bell = queue_.BellOf(job->id());
      for (v1::JobStatus status;;) {
        const uint64_t heard = bell.Rings();
        RETURN_IF_ERROR(gate_.Recheck(caller));
        RETURN_IF_ERROR(Describe(job->id(), status));
        if (!writer->Write(status)) return Interrupted();
        if (!IsOpen(status.state())) return absl::OkStatus();
        bell.Wait(heard, absl::Seconds(kSecondsBetweenSignsOfLife));
      }
    });
  }

  grpc::Status GetQueue(ServerContext* call, const v1::Nothing* /*request*/,
                        v1::QueueListing* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      ASSIGN_OR_RETURN(*reply, queue_.List(absl::Now()));
      return absl::OkStatus();
    });
  }

  grpc::Status GetReport(ServerContext* call, const v1::ReportRequest* request,
                         v1::Report* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      ASSIGN_OR_RETURN(*reply, ReaderOf(*call, request->job()).Report(*request));
      if (request->with_explanations())
        RETURN_IF_ERROR(
            AttachExplanations(context_.dataset, *reply, [&] { return call->IsCancelled(); }));
      if (reply->state() != v1::RUNNING) return absl::OkStatus();
      ASSIGN_OR_RETURN(const v1::JobStatus status, queue_.Status(request->job(), absl::Now()));
      AddHeadway(status, *reply);
      return absl::OkStatus();
    });
  }

  grpc::Status GetPairs(ServerContext* call, const v1::JobId* id,
                        ServerWriter<v1::Pair>* writer) override {
    return Serve(call, [&](const Caller& caller) {
      return SendResults(caller, id->id(), [&](const v1::Event& event) {
        return !event.has_pair() || writer->Write(event.pair());
      });
    });
  }

  grpc::Status GetEvents(ServerContext* call, const v1::JobId* id,
                         ServerWriter<v1::Event>* writer) override {
    return Serve(call, [&](const Caller& caller) {
      return SendResults(caller, id->id(),
                         [&](const v1::Event& event) { return writer->Write(event); });
    });
  }

  grpc::Status GetLog(ServerContext* call, const v1::LogRequest* request,
                      ServerWriter<v1::LogText>* writer) override {
    return Serve(call, [&](const Caller& caller) { return SendLog(caller, *request, *writer); });
  }

  grpc::Status Cancel(ServerContext* call, const v1::JobId* job, v1::JobStatus* reply) override {
    return Serve(call, [&](const Caller& caller) {
      ASSIGN_OR_RETURN(const Job found, queue_.Find(job->id()));
      RETURN_IF_ERROR(CheckProject(found.id, found.project, job->project()));
      RETURN_IF_ERROR(AwaitLatestPairs(found.id));
      RETURN_IF_ERROR(queue_.Cancel(job->id(), absl::Now(), By(caller) + "with `benchctl cancel`"));
      return Describe(job->id(), *reply);
    });
  }

  grpc::Status Leave(ServerContext* call, const v1::Farewell* /*request*/,
                     v1::Farewell* reply) override {
    return Serve(call, [&](const Caller& /*caller*/) {
      reply->set_stopping(context_.stop_if_unneeded());
      return absl::OkStatus();
    });
  }

 private:
  grpc::Status Serve(ServerContext* call, const std::function<absl::Status(const Caller&)>& work) {
    return gate_.Serve(call, Role::kOperator, work);
  }

  // A cancelled job takes no more events, so its runners get a moment to send what they have.
  absl::Status AwaitLatestPairs(int64_t job) {
    constexpr double kMostSecondsToWait = 2;
    const absl::Time asked = absl::Now();
    Bell& bell = queue_.BellOf(job);
    for (const Stopwatch waited;;) {
      const uint64_t heard = bell.Rings();
      ASSIGN_OR_RETURN(const bool has_all, queue_.HasHeardSince(job, asked));
      if (has_all || waited.Seconds() >= kMostSecondsToWait) return absl::OkStatus();
      bell.Wait(heard, absl::Seconds(kMostSecondsToWait - waited.Seconds()));
    }
  }

  absl::Status Describe(int64_t job, v1::JobStatus& status) {
    ASSIGN_OR_RETURN(status, queue_.Status(job, absl::Now()));
    return absl::OkStatus();
  }

  // It gives a page at a time, so that a slow client does not hold the database.
  archive::JobReader ReaderOf(ServerContext& call, int64_t job) const {
    return {context_.dataset, job, [&call] { return call.IsCancelled(); }};
  }

  // Of each part's last attempt. `send` returns whether the client is still there.
  absl::Status SendResults(const Caller& caller, int64_t id,
                           const std::function<bool(const v1::Event&)>& send) {
    for (archive::JobReader reader = ReaderOf(caller.call, id);;) {
      RETURN_IF_ERROR(gate_.Recheck(caller));
      ASSIGN_OR_RETURN(const std::vector<v1::Event> page, reader.NextResults());
      if (page.empty()) return absl::OkStatus();
      if (!std::ranges::all_of(page, send)) return Interrupted();
    }
  }

  absl::Status SendLog(const Caller& caller, const v1::LogRequest& request,
                       ServerWriter<v1::LogText>& writer) {
    Bell& bell = queue_.BellOf(request.job());
    archive::JobReader reader = ReaderOf(caller.call, request.job());
    v1::LogText piece;
    v1::LogPosition& end = *piece.mutable_end() = request.after();
    for (Stopwatch silence;;) {
      const uint64_t heard = bell.Rings();
      RETURN_IF_ERROR(gate_.Recheck(caller));
      ASSIGN_OR_RETURN(auto page,
                       reader.EventsAfter(Tables::Events::kLog, end.attempt(), end.sequence()));
      std::erase_if(page, [&](const StoredEvent& stored) {
        return request.follow() && stored.attempt > reader.first_running_attempt();
      });
      if (page.empty() && (reader.has_ended() || !request.follow())) return absl::OkStatus();
      piece.clear_text();
      for (const auto& [attempt, event] : page) {
        piece.mutable_text()->append(event.log());
        end.set_attempt(attempt);
        end.set_sequence(event.sequence());
      }
      if (!page.empty() || silence.Seconds() >= kSecondsBetweenSignsOfLife) {
        if (!writer.Write(piece)) return Interrupted();
        silence = {};
      }
      if (page.empty()) bell.Wait(heard, absl::Seconds(kSecondsBetweenSignsOfLife));
    }
  }

  Gate& gate_;
  const ServiceContext& context_;
  Queue& queue_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobsService(Gate& gate) {
  return std::make_unique<JobsService>(gate);
}

}  // namespace bench
