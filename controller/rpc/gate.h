#pragma once

#include <map>
#include <mutex>

#include "base/folders.h"
#include "base/text.h"
#include "controller/rpc/service_context.h"

namespace grpc {
class ServerContext;
class Status;
}  // namespace grpc

namespace bench {

struct Caller {
  grpc::ServerContext& call;
  std::string pem;  // This and the certificate are empty on an embedded controller.
  Certificate certificate;

  // The operator's, or on an embedded controller the user's.
  std::string Name() const {
    return pem.empty() ? PrintableLine(Variable("USER")) : certificate.identity.name;
  }
};

// Every call goes through here. TLS has already proved that the installation's CA signed the
// caller's certificate.
class Gate {
 public:
  explicit Gate(const ServiceContext& context) : context_(context) {}

  // Runs `work` if the caller speaks our protocol, has `role` if one is named, and passes Recheck.
  grpc::Status Serve(grpc::ServerContext* call, std::optional<Role> role,
                     const std::function<absl::Status(const Caller&)>& work);
  // For an operator's work, which is told when the caller leaves or the controller stops.
  grpc::Status ServeOperator(grpc::ServerContext* call,
                             const std::function<absl::Status(const Cancelled&)>& work);
  // For a call that lasts: whether the caller is still there, and neither expired nor revoked.
  absl::Status Recheck(const Caller& caller) const;

  const ServiceContext& context() const { return context_; }

 private:
  absl::StatusOr<Caller> Admit(grpc::ServerContext& call, std::optional<Role> role);
  absl::StatusOr<Certificate> Parse(const std::string& pem);

  const ServiceContext& context_;
  std::mutex mutex_;
  std::map<std::string, Certificate> parsed_;  // OpenSSL takes longer than the rest of a call.
};

}  // namespace bench
