#include "proto/call.h"

#include <grpc/support/time.h>

#include <condition_variable>

#include "proto/rpc.h"

namespace bench {

Call::Call(std::function<bool()> cancelled, std::optional<double> timeout_seconds)
    : cancelled_(std::move(cancelled)) {
  context_.AddMetadata(kProtocolHeader, std::to_string(kProtocol));
  if (timeout_seconds) {
    // Monotonic, so that a corrected wall clock neither ends nor stalls the call.
    const auto millis = static_cast<int64_t>(*timeout_seconds * 1000);
    context_.set_deadline(
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(millis, GPR_TIMESPAN)));
  }
  if (!cancelled_) return;
  watcher_ = std::jthread([this](const std::stop_token& over) { WatchForCancellation(over); });
}

void Call::WatchForCancellation(const std::stop_token& over) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!over.stop_requested() && !cancelled_()) {
    never.wait_for(lock, over, std::chrono::milliseconds(100), [] { return false; });
  }
  if (!over.stop_requested()) context_.TryCancel();
}

absl::Status Call::Outcome(const grpc::Status& status) {
  was_answered_ = status.ok() || context_.GetServerTrailingMetadata().contains(kProtocolHeader);
  if (status.ok()) return absl::OkStatus();
  if (cancelled_ && cancelled_()) return absl::CancelledError("interrupted");
  const grpc::StatusCode code = status.error_code();
  if (code == grpc::UNIMPLEMENTED && !was_answered_) {
    return absl::UnimplementedError(
        "the controller lacks this call, so it is from an older release. Upgrade the controller.");
  }
  // A connection that showed an old certificate may be followed by one with the renewed one.
  const bool was_cut_off = code == grpc::CANCELLED || code == grpc::DEADLINE_EXCEEDED ||
                           code == grpc::UNAUTHENTICATED ||
                           (!was_answered_ && (code == grpc::UNKNOWN || code == grpc::INTERNAL));
  return was_cut_off ? absl::UnavailableError(status.error_message()) : FromRpc(status);
}

}  // namespace bench
