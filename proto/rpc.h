// What both ends of a call share.
#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>

namespace grpc {
class Channel;
class Status;
}  // namespace grpc

namespace bench {

inline constexpr int kMaxRequestBytes = 16 << 20;
inline constexpr int kMaxReplyBytes = 64 << 20;
inline constexpr size_t kMaxAttachmentBytes = size_t{12} << 20;

// Each end of a call names its own, and the controller refuses any other. It rises when a program
// can't work with those of the release before.
inline constexpr int kProtocol = 2;
inline constexpr const char* kProtocolHeader = "delta-bench-protocol";

// In the controller's certificate, so that it can be reached at any address.
inline constexpr const char* kControllerName = "delta-bench-controller";
// Either end pings a quiet connection after this long, and drops it after as long again.
inline constexpr int kKeepAliveMilliseconds = 10000;

// All three in PEM.
struct TlsIdentity {
  std::string authority;
  std::string certificate;
  std::string key;
};

// gRPC shuts down with its last channel or server, and may then wait 10 s for an idle poller. After
// this call, it lasts as long as the process.
void KeepGrpcRunning();

// Both reconnect quickly, since the controller may be just starting.
std::shared_ptr<grpc::Channel> OpenLocalChannel(const std::string& address);
std::shared_ptr<grpc::Channel> OpenTlsChannel(const std::string& address, const TlsIdentity& tls);

// The two libraries number their codes alike.
absl::Status FromRpc(const grpc::Status& status);
grpc::Status ToRpc(const absl::Status& status);

}  // namespace bench
