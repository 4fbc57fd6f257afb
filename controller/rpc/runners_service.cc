#include <absl/time/clock.h>

#include "controller/rpc/services.h"
#include "proto/rpc.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr absl::Duration kIdleWait = absl::Seconds(1);

bool NamesTree(const v1::Side& side, const std::string& tree) {
  return !tree.empty() && (tree == side.tree() || tree == side.recipe().files_tree());
}

class RunnersService final : public v1::Runners::Service {
 public:
  explicit RunnersService(const ServiceContext& context) : context_(context) {}

  grpc::Status Synchronize(grpc::ServerContext* call, const v1::RunnerState* state,
                           v1::RunnerOrder* reply) override {
    const absl::Time give_up = absl::Now() + kIdleWait;
    while (!call->IsCancelled()) {
      const uint64_t seen = context_.queue.Changes();
      if (context_.is_stopping()) {
        reply->set_exit(true);
        break;
      }
      absl::StatusOr<v1::RunnerOrder> order = context_.queue.Synchronize(*state, absl::Now());
      if (!order.ok()) return ToRpc(order.status());
      *reply = *std::move(order);
      if (state->has_attempt() || reply->has_attempt() || absl::Now() >= give_up) break;
      context_.queue.WaitForChange(seen, kIdleWait);
    }
    return grpc::Status::OK;
  }

  grpc::Status GetTree(grpc::ServerContext* /*call*/, const v1::TreeRequest* request,
                       grpc::ServerWriter<v1::ArchivePiece>* writer) override {
    return ToRpc(SendTree(*request, *writer));
  }

 private:
  absl::Status SendTree(const v1::TreeRequest& request,
                        grpc::ServerWriter<v1::ArchivePiece>& writer) const {
    ASSIGN_OR_RETURN(const Job job, context_.queue.Find(request.attempt().job()));
    const bool named = NamesTree(job.spec.base(), request.tree()) ||
                       NamesTree(job.spec.candidate(), request.tree());
    if (job.state != v1::RUNNING || job.attempt != request.attempt().number() || !named) {
      return absl::PermissionDeniedError("the tree does not belong to a running attempt");
    }
    const fs::path mirror = context_.submitter.MirrorFolder(job.spec);
    return Mirror::Archive(mirror, request.tree(), [&](std::string_view data) {
      v1::ArchivePiece piece;
      piece.set_data(data.data(), data.size());
      return writer.Write(piece) ? absl::OkStatus() : Interrupted();
    });
  }

  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRunnersService(const ServiceContext& context) {
  return std::make_unique<RunnersService>(context);
}

}  // namespace bench
