#pragma once

#include <mutex>
#include <optional>

#include "base/stopwatch.h"
#include "security/pki/credentials.h"

namespace bench {

// The way to a controller: a Unix socket, or mutual TLS. Any thread may use it.
class ControllerChannel {
 public:
  explicit ControllerChannel(std::string local_address)
      : local_address_(std::move(local_address)) {}
  explicit ControllerChannel(Credentials credentials) : credentials_(std::move(credentials)) {}

  std::shared_ptr<grpc::Channel> Get();
  // The one now in use, if this is mutual TLS.
  std::optional<KeyPair> OwnKeyPair();
  // Needed after a call that was not answered. The old channel would fail each call at once, so no
  // thread would drive its next handshake.
  void Reset();
  // Renews the certificate if half of its life is over at `now`. After a failure, it gives that
  // failure for a while before it tries again.
  absl::Status KeepFresh(absl::Time now, const Cancelled& cancelled);
  // For a call that the controller did not answer: an Outage that says what to check, or a Failure
  // if the certificate has expired, so that no call will work.
  absl::Status Diagnose(const absl::Status& cause, absl::Time now);

 private:
  std::mutex mutex_;
  std::string local_address_;
  std::optional<Credentials> credentials_;
  std::shared_ptr<grpc::Channel> channel_;
  absl::Status renewal_;
  Stopwatch since_renewal_;
};

}  // namespace bench
