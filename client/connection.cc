#include "client/connection.h"

#include <absl/time/clock.h>

#include "base/pause.h"
#include "base/signals.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

constexpr double kBriefSeconds = 10;
constexpr double kBriefCallSeconds = 60;
constexpr double kRetrySeconds = 0.25;
// An embedded controller that dies this often under one command will not get through it.
constexpr int kMaxRestarts = 5;

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(std::optional<SharedController> shared,
                                                             Notify say) {
  CatchStopSignals();
  std::unique_ptr<Connection> connection(new Connection(std::move(say)));
  if (!shared) {
    ASSIGN_OR_RETURN(EmbeddedServices services, EmbeddedServices::Attach());
    RETURN_IF_ERROR(services.TakeOver(connection->say_));
    connection->channel_.emplace(services.address());
    connection->services_.emplace(std::move(services));
    return connection;
  }
  RETURN_IF_ERROR(shared->credentials.CheckNotExpired(absl::Now()));
  connection->reconnect_seconds_ = shared->reconnect_seconds;
  connection->channel_.emplace(std::move(shared->credentials));
  return connection;
}

Connection::~Connection() {
  if (!services_) return;
  services_->Detach();
  v1::Farewell answer;
  const absl::Status heard = Repeat(Patience::kLastWords, [&](Call& call, const auto& channel) {
    return call.Outcome(v1::Jobs::NewStub(channel)->Leave(call.context(), {}, &answer));
  });
  channel_.reset();
  // If it was not heard, the controller saw the lock go, and is already on its way out.
  if (!heard.ok() || answer.stopping()) services_->AwaitEnd();
}

absl::Status Connection::Repeat(Patience patience, const Attempt& attempt) {
  if (patience == Patience::kLastWords) {
    Call call({}, kBriefSeconds);
    return attempt(call, channel_->Get());
  }
  for (outage_.reset();;) {
    Call call(StopRequested,
              patience == Patience::kBrief ? std::optional(kBriefCallSeconds) : std::nullopt);
    const absl::Status outcome = attempt(call, channel_->Get());
    if (outcome.ok()) NoteAnswer();
    if (!absl::IsUnavailable(outcome)) return outcome;
    RETURN_IF_ERROR(Recover(patience, outcome, call.was_answered()));
  }
}

absl::Status Connection::Recover(Patience patience, absl::Status failure, bool was_answered) {
  has_answered_ |= was_answered;
  if (!was_answered) channel_->Reset();
  if (services_ && !was_answered) {
    if (restarts_ == kMaxRestarts) return failure;
    ASSIGN_OR_RETURN(const bool was_down, services_->StartController());
    if (was_down) {
      ++restarts_;
      return absl::OkStatus();
    }
  }
  if (!was_answered) failure = channel_->Diagnose(failure, absl::Now());
  const bool lasts = patience == Patience::kLasting && has_answered_ && !services_;
  if (!outage_) {
    outage_.emplace();
    if (lasts)
      say_(was_answered ? "Waiting, because " + Message(failure)
                        : "Lost the controller. Reconnecting.");
  }
  const bool is_over = outage_->Seconds() >= (lasts ? reconnect_seconds_ : kBriefSeconds);
  return is_over || !absl::IsUnavailable(failure) ? failure : Pause(kRetrySeconds, StopRequested);
}

void Connection::NoteAnswer() {
  has_answered_ = true;
  outage_.reset();
  KeepCertificateFresh();
}

void Connection::KeepCertificateFresh() {
  const absl::Status renewed = channel_->KeepFresh(absl::Now(), StopRequested);
  if (renewed.ok() || std::exchange(has_warned_of_renewal_, true)) return;
  say_("Your certificate is past half of its life, and could not be renewed: " + Message(renewed));
}

}  // namespace bench
