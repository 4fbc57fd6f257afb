#include "agent/controller_link.h"

#include <absl/time/clock.h>

#include "agent/exchange.h"
#include "agent/health.h"
#include "agent/work_ahead.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/pause.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/utc.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

// Seldom enough not to disturb a measurement, and often enough for progress and Ctrl-C.
constexpr std::chrono::milliseconds kHeartbeat(500);
constexpr double kRetrySeconds = 0.25;
constexpr double kCallTimeoutSeconds = 30;
constexpr double kFarewellTimeoutSeconds = 2;

class Link {
 public:
  Link(ControllerChannel& controller, const LinkSettings& settings)
      : controller_(controller),
        settings_(settings),
        setup_(settings.setup),
        exchange_(settings.runner, RandomKey()) {}

  absl::Status Run() {
    while (!StopRequested()) {
      const absl::StatusOr<v1::RunnerOrder> order =
          Send(State(), StopRequested, kCallTimeoutSeconds);
      if (StopRequested()) break;
      ASSIGN_OR_RETURN(const bool goes_on,
                       order.ok() ? FollowOrder(*order) : RetryAfter(order.status()));
      if (!goes_on) return absl::OkStatus();
    }
    // So that its job moves on now, and not when the lease ends.
    job_.reset();
    ahead_.Stop();
    v1::RunnerState farewell = exchange_.state();
    farewell.set_leaving(true);
    Send(farewell, {}, kFarewellTimeoutSeconds).IgnoreError();
    return absl::OkStatus();
  }

 private:
  v1::RunnerState State() {
    v1::RunnerState state = exchange_.state();
    state.set_clock_skew_seconds(setup_.clock_skew_seconds);
    state.set_machine_type(machine_type_);
    if (job_) {
      job_->journal().AddTo(state);
    } else {
      const absl::Status health = health_.Check(setup_);
      health_trouble_.Note(health);
      state.set_problem(Printable(Message(health)));
    }
    return state;
  }

  absl::StatusOr<v1::RunnerOrder> Send(const v1::RunnerState& state, const Cancelled& cancelled,
                                       double timeout) {
    Call call(cancelled, timeout);
    v1::RunnerOrder order;
    const absl::Status sent = call.Outcome(
        v1::Runners::NewStub(controller_.Get())->Synchronize(call.context(), state, &order));
    if (sent.ok()) return order;
    if (!absl::IsUnavailable(sent) || call.was_answered()) return sent;
    controller_.Reset();
    return controller_.Diagnose(sent, absl::Now());
  }

  // These two return whether to go on.
  absl::StatusOr<bool> RetryAfter(const absl::Status& failure) {
    // An expired certificate is waited out too: it may be this machine's clock that is wrong.
    if (absl::IsPermissionDenied(failure) || absl::IsUnimplemented(failure)) return failure;
    link_trouble_.Note(failure);
    if (settings_.should_give_up(job_.has_value(), silence_.Seconds())) return false;
    Pause(kRetrySeconds, StopRequested).IgnoreError();
    return true;
  }

  absl::StatusOr<bool> FollowOrder(const v1::RunnerOrder& order) {
    silence_ = {};
    link_trouble_.Note(absl::OkStatus());
    if (order.clock_unix_micros() != 0) KeepTime(absl::FromUnixMicros(order.clock_unix_micros()));
    switch (exchange_.Take(order)) {
      case Exchange::Step::kExit:
        return false;
      case Exchange::Step::kDisplaced:
        return Failure(
            "another agent has started as the runner {}. Give each its own `benchctl runner add`.",
            Quote(settings_.runner));
      case Exchange::Step::kStart:
        ahead_.Stop();
        job_.emplace(controller_, order, setup_);
        health_.NoteJob();
        break;
      case Exchange::Step::kStop:
        job_.reset();
        break;
      case Exchange::Step::kCarryOn:
        if (!job_->journal().Acknowledge(order.acknowledged())) job_->WaitForEnd(kHeartbeat);
        break;
      case Exchange::Step::kAskAgain:
        ahead_.Follow(order, setup_);
        break;
    }
    return true;
  }

  // The certificate's dates are the controller's, so its clock says when to renew.
  void KeepTime(absl::Time controller_now) {
    setup_.clock_skew_seconds = absl::ToDoubleSeconds(absl::Now() - controller_now);
    const std::string skew = DescribeClockSkew(setup_.clock_skew_seconds);
    clock_trouble_.Note(skew.empty() ? absl::OkStatus() : Outage("this machine's {}", skew));
    renewal_trouble_.Note(controller_.KeepFresh(controller_now, StopRequested));
  }

  ControllerChannel& controller_;
  const LinkSettings& settings_;
  RunnerSetup setup_;
  std::string machine_type_ = TypeOfRunner(setup_);
  Exchange exchange_;
  WorkAhead ahead_{controller_};
  std::optional<RunningJob> job_;
  Health health_;
  Stopwatch silence_;
  TroubleLog link_trouble_{"the link to the controller"};
  TroubleLog health_trouble_{"this runner"};
  TroubleLog clock_trouble_{"the clock"};
  TroubleLog renewal_trouble_{"renewing the certificate"};
};

}  // namespace

absl::Status ServeController(ControllerChannel& controller, const LinkSettings& settings) {
  return Link(controller, settings).Run();
}

}  // namespace bench
