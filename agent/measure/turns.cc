#include "agent/measure/turns.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "analysis/schedule.h"

namespace bench {
namespace {

// Every side finishes the turn even if one fails, to tell whether the fault is one side's alone.
// Gives the seconds of a step.
absl::StatusOr<double> TakeTurn(const std::vector<SideRun*>& order, const TurnPlan& plan,
                                bool is_warm_up) {
  const Stopwatch turn;
  const bool at_once = is_warm_up && plan.warms_up_at_once;
  for (SideRun* side : order) {
    if (at_once) side->process->Send(plan.request);
  }
  for (SideRun* side : order) {
    const Stopwatch step;
    if (!at_once) side->process->Send(plan.request);
    ASSIGN_OR_RETURN(Answer answer, side->process->Receive(plan.request));
    if (!side->process->works()) continue;
    if (!is_warm_up) side->seconds += step.Seconds();
    (is_warm_up ? side->warm_up : side->steps).push_back(std::move(answer));
  }
  return turn.Seconds() / static_cast<double>(at_once ? 1 : order.size());
}

}  // namespace

v1::Process SideRun::Measured() const {
  v1::Process measured;
  for (const Answer& step : steps) *measured.add_samples() = step.sample;
  measured.set_peak_bytes(peak_bytes);
  return measured;
}

absl::StatusOr<TakenTurns> TakeTurns(const std::vector<StartCase>& sides, const TurnPlan& plan) {
  std::mt19937_64 random(std::random_device{}());
  std::vector<size_t> shuffled(sides.size());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::shuffle(shuffled.begin(), shuffled.end(), random);

  TakenTurns taken{std::vector<SideRun>(sides.size())};
  // From here on nothing knows which side is which, so nothing can favour one.
  std::vector<SideRun*> order;
  for (const size_t side : shuffled) {
    ASSIGN_OR_RETURN(taken.sides[side].process, sides[side](plan.case_name));
    order.push_back(&taken.sides[side]);
  }
  const std::vector<SideRun*> reversed(order.rbegin(), order.rend());

  const auto take = [&](int turns, bool is_warm_up) {
    for (const bool in_order : DrawTurnOrder(turns, random)) {
      if (!std::ranges::all_of(order, [](SideRun* side) { return side->process->works(); })) break;
      ASSIGN_OR_RETURN(const double seconds,
                       TakeTurn(in_order ? order : reversed, plan, is_warm_up));
      taken.step_seconds = std::min(taken.step_seconds, seconds);
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(take(plan.warm_up_turns, /*is_warm_up=*/true));
  for (SideRun* side : order) {
    if (!plan.takes_lifetime_peak) side->process->EndWarmUp();
  }
  const int wanted = plan.wanted_turns ? plan.wanted_turns(taken.step_seconds) : 0;
  RETURN_IF_ERROR(take(std::max(plan.turns, wanted), /*is_warm_up=*/false));

  for (SideRun* side : order) side->process->EndInput();
  for (SideRun* side : order) {
    ASSIGN_OR_RETURN(side->peak_bytes, side->process->AwaitExit());
  }
  return taken;
}

}  // namespace bench
