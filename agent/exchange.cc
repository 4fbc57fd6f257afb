#include "agent/exchange.h"

namespace bench {

Exchange::Exchange(const std::string& runner, const std::string& session) {
  state_.set_runner(runner);
  state_.set_session(session);
}

Exchange::Step Exchange::Take(const v1::RunnerOrder& order) {
  if (order.exit()) return Step::kExit;
  state_.set_replaces_session(order.other_session());
  if (!order.other_session().empty()) return is_admitted_ ? Step::kDisplaced : Step::kAskAgain;
  is_admitted_ = true;

  if (!state_.has_attempt()) {
    if (!order.has_spec()) return Step::kAskAgain;
    *state_.mutable_attempt() = order.attempt();
    return Step::kStart;
  }
  const v1::Attempt& own = state_.attempt();
  if (order.attempt().job() == own.job() && order.attempt().number() == own.number())
    return Step::kCarryOn;
  state_.clear_attempt();
  return Step::kStop;
}

}  // namespace bench
