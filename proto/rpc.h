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

inline constexpr int kMaxMessageBytes = 64 << 20;

// To a Unix socket. It reconnects quickly, since the controller may be just starting.
std::shared_ptr<grpc::Channel> OpenLocalChannel(const std::string& address);

// The two libraries number their codes alike.
absl::Status FromRpc(const grpc::Status& status);
grpc::Status ToRpc(const absl::Status& status);

}  // namespace bench
