#include "controller/rpc/gate.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/server_context.h>

#include "base/text.h"
#include "base/utc.h"
#include "proto/rpc.h"

namespace bench {
namespace {

constexpr size_t kMaxParsedCertificates = 4096;

// A caller that names no protocol, such as grpcurl, is taken to speak ours.
absl::Status CheckProtocol(const grpc::ServerContext& call, std::optional<Role> role) {
  const auto named = call.client_metadata().find(kProtocolHeader);
  if (named == call.client_metadata().end()) return absl::OkStatus();
  const std::string text(named->second.data(), named->second.size());
  if (text == std::to_string(kProtocol)) return absl::OkStatus();
  const char* caller = !role                   ? "this program"
                       : role == Role::kRunner ? "this agent"
                                               : "this benchctl";
  int theirs = 0;
  const bool is_older = absl::SimpleAtoi(text, &theirs) && theirs < kProtocol;
  // With this code, every release's agent ends, and its benchctl prints the message as it is.
  return absl::PermissionDeniedError(fmt::format(
      "{} is from {} release than the controller: it speaks protocol {}, and the controller {}. "
      "Upgrade {}.",
      caller, is_older ? "an older" : "a newer", Shorten(PrintableLine(text), 20), kProtocol,
      is_older ? caller : "the controller"));
}

}  // namespace

absl::StatusOr<Certificate> Gate::Parse(const std::string& pem) {
  const std::lock_guard lock(mutex_);
  if (const auto known = parsed_.find(pem); known != parsed_.end()) return known->second;
  ASSIGN_OR_RETURN(const Certificate certificate, Certificate::Parse(pem));
  if (parsed_.size() == kMaxParsedCertificates) parsed_.clear();
  return parsed_[pem] = certificate;
}

absl::StatusOr<Caller> Gate::Admit(grpc::ServerContext& call, std::optional<Role> role) {
  RETURN_IF_ERROR(CheckProtocol(call, role));
  Caller caller{call};
  if (!context_.is_shared()) return caller;

  const auto shown = call.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (!shown.empty()) caller.pem.assign(shown[0].data(), shown[0].size());
  const absl::StatusOr<Certificate> certificate = Parse(caller.pem);
  if (!certificate.ok()) return absl::PermissionDeniedError(certificate.status().message());
  caller.certificate = *certificate;
  const Identity& identity = certificate->identity;
  if (role && identity.role != *role) {
    return absl::PermissionDeniedError(
        fmt::format("this call is for {}s, and the certificate names the {} {}.", RoleName(*role),
                    RoleName(identity.role), Quote(identity.name)));
  }
  RETURN_IF_ERROR(Recheck(caller));
  return caller;
}

grpc::Status Gate::ServeOperator(grpc::ServerContext* call,
                                 const std::function<absl::Status(const Cancelled&)>& work) {
  return Serve(call, Role::kOperator, [&](const Caller& caller) {
    const absl::Status done = work([&] { return call->IsCancelled() || context_.is_stopping(); });
    if (absl::IsCancelled(done)) RETURN_IF_ERROR(Recheck(caller));
    return done;
  });
}

absl::Status Gate::Recheck(const Caller& caller) const {
  if (caller.call.IsCancelled()) return Interrupted();
  if (context_.is_stopping()) return Outage("the controller is stopping");
  if (!context_.is_shared()) return absl::OkStatus();
  // TLS looks at the dates only when a connection begins.
  if (absl::Now() >= caller.certificate.expires) {
    return absl::UnauthenticatedError("the certificate expired at " +
                                      UtcText(caller.certificate.expires));
  }
  return context_.queue.CheckNotRevoked(caller.certificate.identity);
}

grpc::Status Gate::Serve(grpc::ServerContext* call, std::optional<Role> role,
                         const std::function<absl::Status(const Caller&)>& work) {
  call->AddTrailingMetadata(kProtocolHeader, std::to_string(kProtocol));
  return ToRpc(Contained([&] {
    const absl::StatusOr<Caller> caller = Admit(*call, role);
    return caller.ok() ? work(*caller) : caller.status();
  }));
}

}  // namespace bench
