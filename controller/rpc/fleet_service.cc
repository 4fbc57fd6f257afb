#include <absl/time/clock.h>

#include "controller/queue/roster.h"
#include "controller/rpc/services.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

using grpc::ServerContext;

class FleetService final : public v1::Fleet::Service {
 public:
  explicit FleetService(Gate& gate) : gate_(gate), context_(gate.context()) {}

  grpc::Status ListRunners(ServerContext* call, const v1::Nothing* /*request*/,
                           v1::RunnerListing* reply) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& /*caller*/) {
      ASSIGN_OR_RETURN(const FleetView view,
                       ViewFleet(context_.queue, context_.authority, absl::Now()));
      for (const auto& [name, status] : view.runners) *reply->add_runners() = status;
      return absl::OkStatus();
    });
  }

  grpc::Status Drain(ServerContext* call, const v1::DrainRequest* request,
                     v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& /*caller*/) {
      RETURN_IF_ERROR(RequireShared());
      RETURN_IF_ERROR(context_.authority->CheckEnrolled(Role::kRunner, request->runner()));
      return context_.queue.Drain(request->runner(), !request->lift(), absl::Now());
    });
  }

  grpc::Status Revoke(ServerContext* call, const v1::RevokeRequest* request,
                      v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& /*caller*/) {
      RETURN_IF_ERROR(RequireShared());
      return RevokeName(request->of_operator() ? Role::kOperator : Role::kRunner, request->name());
    });
  }

  grpc::Status AddToken(ServerContext* call, const v1::Token* request,
                        v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& caller) {
      RETURN_IF_ERROR(RequireShared());
      v1::Token record = *request;
      record.set_added_by(caller.Name());
      return context_.authority->tokens().Add(std::move(record), absl::Now());
    });
  }

  grpc::Status ListTokens(ServerContext* call, const v1::Nothing* /*request*/,
                          v1::TokenListing* reply) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& /*caller*/) {
      RETURN_IF_ERROR(RequireShared());
      for (const v1::Token& record : context_.authority->tokens().All())
        (*reply->add_tokens() = record).clear_sha256();
      return absl::OkStatus();
    });
  }

  grpc::Status RevokeToken(ServerContext* call, const v1::Token* request,
                           v1::Nothing* /*reply*/) override {
    return gate_.Serve(call, Role::kOperator, [&](const Caller& /*caller*/) {
      RETURN_IF_ERROR(RequireShared());
      return context_.authority->tokens().Revoke(request->name());
    });
  }

 private:
  absl::Status RequireShared() const {
    if (context_.is_shared()) return absl::OkStatus();
    return BadInput("this needs a shared controller. Pass --config with its operator.yaml.");
  }

  absl::Status RevokeName(Role role, const std::string& name) const {
    const Authority& authority = *context_.authority;
    const absl::Time now = absl::Now();
    if (absl::Status enrolled = authority.CheckEnrolled(role, name); !enrolled.ok()) {
      ASSIGN_OR_RETURN(const FleetView view, context_.queue.Fleet({}, now));
      return view.revocations.contains(Queue::Holder(role, name)) ? absl::OkStatus() : enrolled;
    }
    // The clock may have been set back since the enrolment.
    const absl::Time enrolled = authority.Find(role, name).value_or(Identity()).enrolled;
    RETURN_IF_ERROR(context_.queue.Revoke({role, name, std::max(now, enrolled)}, now));
    return authority.RemoveMember(role, name);
  }

  Gate& gate_;
  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeFleetService(Gate& gate) {
  return std::make_unique<FleetService>(gate);
}

}  // namespace bench
