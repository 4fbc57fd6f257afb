#include <absl/time/clock.h>

#include "base/log.h"
#include "controller/rpc/services.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

class CertificatesService final : public v1::Certificates::Service {
 public:
  explicit CertificatesService(Gate& gate) : gate_(gate) {}

  grpc::Status Renew(grpc::ServerContext* call, const v1::Nothing* /*request*/,
                     v1::RenewedCertificate* reply) override {
    return gate_.Serve(call, std::nullopt, [&](const Caller& caller) {
      const Authority* authority = gate_.context().authority;
      if (authority == nullptr) return BadInput("an embedded controller has no certificates.");
      ASSIGN_OR_RETURN(*reply->mutable_pem(), authority->Renew(caller.pem, absl::Now()));
      const Identity& identity = caller.certificate.identity;
      Log("{}: certificate renewed", Queue::Holder(identity.role, identity.name));
      return absl::OkStatus();
    });
  }

 private:
  Gate& gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCertificatesService(Gate& gate) {
  return std::make_unique<CertificatesService>(gate);
}

}  // namespace bench
