#include <absl/time/clock.h>

#include "base/stopwatch.h"
#include "controller/jobs/exports.h"
#include "controller/jobs/submission_check.h"
#include "controller/rpc/services.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr double kIdleWaitSeconds = 1;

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

  grpc::Status PutArtifact(grpc::ServerContext* call, const v1::Artifact* artifact,
                           v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kRunner, [&](const Caller& caller) {
      RETURN_IF_ERROR(CheckOwnAttempt(
          caller, artifact->attempt(),
          absl::PermissionDeniedError("the artifact belongs to no attempt that this runner has.")));
      return context_.artifacts.Put(artifact->attempt().job(), artifact->data());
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
      if (!wants_work || order.has_spec() || seconds_left < 0.001) return absl::OkStatus();
      bell.Wait(heard, absl::Seconds(seconds_left));
    }
  }

  absl::Status CheckOwnAttempt(const Caller& caller, const v1::Attempt& attempt,
                               const absl::Status& refusal) const {
    const absl::StatusOr<Job> job = context_.queue.Find(attempt.job());
    if (!job.ok()) return absl::IsInvalidArgument(job.status()) ? refusal : job.status();
    const bool is_own = !context_.is_shared() || job->runner == caller.certificate.identity.name;
    return is_own && job->state == v1::RUNNING && job->attempt == attempt.number()
               ? absl::OkStatus()
               : refusal;
  }

  absl::Status SendTree(const Caller& caller, const v1::TreeRequest& request,
                        grpc::ServerWriter<v1::ArchivePiece>& writer) const {
    const auto refusal =
        absl::PermissionDeniedError("the tree belongs to no attempt that this runner has.");
    RETURN_IF_ERROR(CheckOwnAttempt(caller, request.attempt(), refusal));
    ASSIGN_OR_RETURN(const v1::JobSpec spec, context_.store.Get([&](Tables& tables) {
      return tables.Spec(request.attempt().job());
    }));
    const auto send = [&](std::string_view data) {
      RETURN_IF_ERROR(gate_.Recheck(caller));
      v1::ArchivePiece piece;
      piece.set_data(data.data(), data.size());
      return writer.Write(piece) ? absl::OkStatus() : Interrupted();
    };
    const fs::path mirror = context_.submitter.MirrorFolder(spec);
    const std::string& wanted = request.tree();
    if (wanted.empty()) return refusal;
    if (wanted == spec.benchmarks().tree()) return ExportTree(mirror, wanted, send);
    for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
      if (wanted == side->tree() || wanted == side->recipe().files_tree() ||
          wanted == side->adapter().files_tree())
        return ExportTree(mirror, wanted, send);
      if (wanted == side->commit() && !side->tree().empty())
        return ExportHistory(mirror, wanted, send);
    }
    return refusal;
  }

  Gate& gate_;
  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRunnersService(Gate& gate) {
  return std::make_unique<RunnersService>(gate);
}

}  // namespace bench
