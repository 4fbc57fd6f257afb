#include <absl/time/clock.h>

#include <fstream>

#include "analysis/attempt_record.h"
#include "base/stopwatch.h"
#include "controller/archive/job_reader.h"
#include "controller/jobs/exports.h"
#include "controller/jobs/submission_check.h"
#include "controller/rpc/services.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr double kIdleWaitSeconds = 1;

absl::Status SendFile(const fs::path& path, const OutputSink& send) {
  std::ifstream file(path, std::ios::binary);
  for (std::string buffer(kMiB, 0); file.read(buffer.data(), std::ssize(buffer)).gcount() > 0;)
    RETURN_IF_ERROR(send(std::string_view(buffer.data(), file.gcount())));
  return file.eof() ? absl::OkStatus() : SystemError("read " + path.string());
}

class RunnersService final : public v1::Runners::Service {
 public:
  explicit RunnersService(Gate& gate) : gate_(gate), context_(gate.context()) {}

  grpc::Status Synchronize(grpc::ServerContext* call, const v1::RunnerState* state,
                           v1::RunnerOrder* reply) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      absl::Status status = AwaitOrder(caller, *state, *reply);
      if (context_.is_shared() || !context_.is_stopping()) return status;
      reply->set_exit(true);
      return absl::OkStatus();
    });
  }

  grpc::Status GetTree(grpc::ServerContext* call, const v1::TreeRequest* request,
                       grpc::ServerWriter<v1::ArchivePiece>* writer) override {
    return gate_.Serve(call, Role::kRunner,
                       [&](const Caller& caller) { return SendTree(caller, *request, *writer); });
  }

  grpc::Status GetEarlierEvents(grpc::ServerContext* call, const v1::Attempt* attempt,
                                grpc::ServerWriter<v1::Event>* writer) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      return SendEarlierEvents(caller, *attempt, *writer);
    });
  }

  grpc::Status GetSecrets(grpc::ServerContext* call, const v1::Attempt* attempt,
                          v1::Secrets* reply) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      RETURN_IF_ERROR(CheckOwnAttempt(
          caller, *attempt,
          absl::PermissionDeniedError("the secrets belong to no attempt that this runner has.")));
      ASSIGN_OR_RETURN(const v1::JobSpec spec, context_.store.Get([&](Tables& tables) {
        return tables.Spec(attempt->job());
      }));
      ASSIGN_OR_RETURN(*reply, context_.secrets.Of(spec));
      return absl::OkStatus();
    });
  }

  grpc::Status PutArtifact(grpc::ServerContext* call, const v1::Artifact* artifact,
                           v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      RETURN_IF_ERROR(CheckOwnAttempt(
          caller, artifact->attempt(),
          absl::PermissionDeniedError("the artifact belongs to no attempt that this runner has.")));
      return context_.dataset.attachments().Put(artifact->attempt().job(), artifact->data());
    });
  }

  grpc::Status ShareBuilds(grpc::ServerContext* call, const v1::BuildClaim* claim,
                           v1::SharedBuilds* reply) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      RETURN_IF_ERROR(CheckSharing(caller, claim->attempt()));
      ASSIGN_OR_RETURN(*reply, context_.build_pieces->Claim(*claim));
      return absl::OkStatus();
    });
  }

  grpc::Status PutBuildPiece(grpc::ServerContext* call, grpc::ServerReader<v1::BuildUpload>* reader,
                             v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      v1::BuildUpload first;
      reader->Read(&first);
      RETURN_IF_ERROR(CheckSharing(caller, first.attempt()));
      std::optional<std::string> data = first.data();
      return context_.build_pieces->Put(first.attempt().job(), first.piece(), [&] {
        v1::BuildUpload next;
        return std::exchange(
            data, data && reader->Read(&next) ? std::optional(next.data()) : std::nullopt);
      });
    });
  }

 private:
  absl::Status AwaitOrder(const Caller& caller, const v1::RunnerState& state,
                          v1::RunnerOrder& order) {
    const Identity runner = context_.is_shared() ? caller.certificate.identity
                                                 : Identity{Role::kRunner, state.runner()};
    if (state.session().empty()) return BadInput("the session needs a name.");
    RETURN_IF_ERROR(CheckKey("session", state.session()));
    RETURN_IF_ERROR(CheckKey("runner", runner.name));
    Bell& bell = context_.queue.work_bell();
    for (const Stopwatch waited;;) {
      const uint64_t heard = bell.Rings();
      RETURN_IF_ERROR(gate_.Recheck(caller));
      ASSIGN_OR_RETURN(order, context_.queue.Synchronize(runner, state, absl::Now()));
      const bool wants_work =
          !state.has_attempt() && !state.leaving() && order.other_session().empty();
      const double seconds_left = kIdleWaitSeconds - waited.Seconds();
      if (!wants_work || order.has_spec()) return absl::OkStatus();
      if (seconds_left < 0.001) return AddWorkAhead(runner.name, state, order);
      bell.Wait(heard, absl::Seconds(seconds_left));
    }
  }

  absl::Status AddWorkAhead(const std::string& runner, const v1::RunnerState& state,
                            v1::RunnerOrder& order) const {
    if (context_.heads == nullptr || !state.problem().empty()) return absl::OkStatus();
    const std::vector<v1::JobSpec> specs = context_.heads->Specs();
    if (specs.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool is_drained, context_.queue.IsDrained(runner));
    if (!is_drained) order.mutable_ahead()->Add(specs.begin(), specs.end());
    return absl::OkStatus();
  }

  absl::Status CheckOwnAttempt(const Caller& caller, const v1::Attempt& attempt,
                               const absl::Status& refusal) const {
    const absl::StatusOr<Job> job = context_.queue.Find(attempt.job());
    if (!job.ok()) return absl::IsInvalidArgument(job.status()) ? refusal : job.status();
    const auto is_own = [&](const Part& part) {
      return part.state == v1::RUNNING && part.attempt == attempt.number() &&
             (!context_.is_shared() || part.runner == caller.certificate.identity.name);
    };
    return std::ranges::any_of(job->parts, is_own) ? absl::OkStatus() : refusal;
  }

  absl::Status CheckSharing(const Caller& caller, const v1::Attempt& attempt) const {
    const auto refusal =
        absl::PermissionDeniedError("the builds belong to no attempt that this runner has.");
    return context_.build_pieces == nullptr ? refusal : CheckOwnAttempt(caller, attempt, refusal);
  }

  // Those whose trees the caller may have.
  absl::StatusOr<std::vector<v1::JobSpec>> SpecsOf(const Caller& caller, const v1::Attempt& attempt,
                                                   const absl::Status& refusal) const {
    if (attempt.job() == 0 && context_.heads != nullptr) return context_.heads->Specs();
    RETURN_IF_ERROR(CheckOwnAttempt(caller, attempt, refusal));
    return context_.store.Get(
        [&](Tables& tables) { return std::vector{tables.Spec(attempt.job())}; });
  }

  absl::Status SendEarlierEvents(const Caller& caller, const v1::Attempt& attempt,
                                 grpc::ServerWriter<v1::Event>& writer) const {
    const auto refusal =
        absl::PermissionDeniedError("this runner has no attempt that continues a job.");
    RETURN_IF_ERROR(CheckOwnAttempt(caller, attempt, refusal));
    ASSIGN_OR_RETURN(const v1::JobSpec spec, context_.store.Get([&](Tables& tables) {
      return tables.Spec(attempt.job());
    }));
    if (!spec.has_continuing()) return refusal;
    archive::JobReader reader(context_.dataset, spec.continuing().job(),
                              [&] { return caller.call.IsCancelled(); });
    ASSIGN_OR_RETURN(const v1::Report earlier, reader.Report());
    for (;;) {
      RETURN_IF_ERROR(gate_.Recheck(caller));
      ASSIGN_OR_RETURN(const std::vector<v1::Event> page, reader.NextResults());
      if (page.empty()) return absl::OkStatus();
      for (const v1::Event& event : page) {
        if (!IsMeasuredAnew(earlier, event) && !writer.Write(event)) return Interrupted();
      }
    }
  }

  absl::Status SendTree(const Caller& caller, const v1::TreeRequest& request,
                        grpc::ServerWriter<v1::ArchivePiece>& writer) const {
    const auto refusal =
        absl::PermissionDeniedError("the tree belongs to no attempt that this runner has.");
    ASSIGN_OR_RETURN(const std::vector<v1::JobSpec> specs,
                     SpecsOf(caller, request.attempt(), refusal));
    const auto send = [&](std::string_view data) {
      RETURN_IF_ERROR(gate_.Recheck(caller));
      v1::ArchivePiece piece;
      piece.set_data(data.data(), data.size());
      return writer.Write(piece) ? absl::OkStatus() : Interrupted();
    };
    const std::string& wanted = request.tree();
    if (wanted.empty()) return refusal;
    for (const v1::JobSpec& spec : specs) {
      const fs::path mirror = context_.submitter.MirrorFolder(spec);
      if (wanted == spec.benchmarks().tree() || wanted == spec.store_server().files_tree())
        return ExportTree(mirror, wanted, send);
      for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
        if (wanted == side->tree() || wanted == side->recipe().files_tree() ||
            wanted == side->adapter().files_tree())
          return ExportTree(mirror, wanted, send);
        if (wanted == side->commit() && !side->tree().empty())
          return ExportHistory(mirror, wanted, send);
      }
    }
    const auto archive = context_.build_pieces == nullptr
                             ? std::nullopt
                             : context_.build_pieces->FindArchive(request.attempt().job(), wanted);
    return archive ? SendFile(*archive, send) : refusal;
  }

  Gate& gate_;
  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRunnersService(Gate& gate) {
  return std::make_unique<RunnersService>(gate);
}

}  // namespace bench
