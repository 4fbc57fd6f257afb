#pragma once

#include <absl/status/status.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <functional>
#include <optional>
#include <thread>

namespace bench {

// One call to the controller. It ends early once `cancelled` is true, which may be empty.
class Call {
 public:
  explicit Call(std::function<bool()> cancelled, std::optional<double> timeout_seconds = {});

  grpc::ClientContext* context() { return &context_; }
  // Cancelled if this end gave up, and Unavailable if the same call may work later.
  absl::Status Outcome(const grpc::Status& status);
  // After Outcome: whether the controller itself answered, even if with an error.
  bool was_answered() const { return was_answered_; }

 private:
  void WatchForCancellation(const std::stop_token& over);

  std::function<bool()> cancelled_;
  grpc::ClientContext context_;
  bool was_answered_ = false;
  std::jthread watcher_;
};

}  // namespace bench
