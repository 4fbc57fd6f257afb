#include "agent/measure/turns.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace bench {
namespace {

// One before its timed part, and one after it.
constexpr int kWaitsInStep = 2;

bool HasWaited(const SideRun* side) {
  const std::vector<Answer>& answers = side->steps.empty() ? side->warm_up : side->steps;
  return !answers.empty() && answers.back().usage.waits == kWaitsInStep;
}

// From here on nothing knows which side is which, so nothing can favour one.
class Lockstep {
 public:
  Lockstep(const TurnPlan& plan, std::vector<SideRun*> order, TakenTurns& taken,
           std::mt19937_64& random)
      : plan_(plan), order_(std::move(order)), taken_(taken), random_(random) {}

  absl::Status Run() {
    for (int turn = 0; turn < plan_.warm_up_turns && MayGoOn(); ++turn)
      RETURN_IF_ERROR(Take(turn, &SideRun::warm_up));
    for (SideRun* side : order_) {
      if (!plan_.takes_lifetime_peak) side->process->EndWarmUp();
    }
    for (int turn = 0; turn < WantedTurns() && MayGoOn(); ++turn)
      RETURN_IF_ERROR(Take(turn, &SideRun::steps));
    while (WantsCheck()) {
      const Stopwatch took;
      RETURN_IF_ERROR(Ask(HarnessRequest::kCheck, HasRoom()).status());
      taken_.check_seconds = took.Seconds();
      ++taken_.checks;
    }

    for (SideRun* side : order_) side->process->EndInput();
    for (SideRun* side : order_) {
      ASSIGN_OR_RETURN(side->peak_bytes, side->process->AwaitExit());
      if (taken_.checks > 0 && !side->steps.empty())
        side->peak_bytes = side->steps.back().usage.peak_bytes;
    }
    return absl::OkStatus();
  }

 private:
  using Answers = std::vector<Answer>;

  bool AllWork() const {
    return std::ranges::all_of(order_, [](SideRun* side) { return side->process->works(); });
  }
  bool MayGoOn() const {
    return AllWork() && (taken_.longest_turn_seconds == 0 || began_.Seconds() < plan_.seconds);
  }
  bool WantsCheck() const {
    const bool is_cut_short = plan_.turns > 0 && order_[0]->steps.empty();
    const auto can_be_asked = [](SideRun* side) { return side->process->takes_requests(); };
    return plan_.wants_check && !is_cut_short && std::ranges::all_of(order_, can_be_asked) &&
           plan_.wants_check(taken_);
  }
  bool HasRoom() const { return plan_.has_room_for_both && plan_.has_room_for_both(taken_); }
  int WantedTurns() const {
    return std::max(plan_.turns, plan_.wanted_turns ? plan_.wanted_turns(taken_.step_seconds) : 0);
  }

  // Every side finishes the turn even if one fails, to tell whether the fault is one side's alone.
  absl::Status Take(int turn, Answers SideRun::* kept) {
    // Each side goes first in one turn of every two.
    if (turn % 2 == 1 || std::bernoulli_distribution()(random_)) std::ranges::reverse(order_);
    const bool has_room = HasRoom();
    const bool is_warm_up = kept == &SideRun::warm_up;
    const bool at_once = has_room && is_warm_up;
    const bool overlaps = has_room && !is_warm_up && std::ranges::all_of(order_, HasWaited);
    const Stopwatch took;
    ASSIGN_OR_RETURN(Answers answers,
                     overlaps ? AskWithHolds() : Ask(HarnessRequest::kTime, at_once));
    const double seconds = took.Seconds();
    taken_.longest_turn_seconds = std::max(taken_.longest_turn_seconds, seconds);
    taken_.step_seconds =
        std::min(taken_.step_seconds, seconds / static_cast<double>(at_once ? 1 : order_.size()));
    int64_t bytes = 0;
    for (size_t i = 0; i < order_.size(); ++i) {
      bytes += answers[i].usage.peak_bytes;
      if (order_[i]->process->works()) (order_[i]->*kept).push_back(std::move(answers[i]));
    }
    taken_.most_bytes = std::max(taken_.most_bytes, bytes);
    return absl::OkStatus();
  }

  absl::StatusOr<Answers> Ask(HarnessRequest request, bool at_once) {
    for (SideRun* side : order_) {
      if (at_once) side->process->Send(request);
    }
    Answers answers;
    for (SideRun* side : order_) {
      if (!at_once) side->process->Send(request);
      ASSIGN_OR_RETURN(answers.emplace_back(), side->process->Receive());
    }
    return answers;
  }

  // Both set up, each does its timed part while the other is held, and both clean up.
  absl::StatusOr<Answers> AskWithHolds() {
    for (SideRun* side : order_) side->process->Send(HarnessRequest::kTime, /*holds=*/true);
    for (int hold = 0; hold < kWaitsInStep; ++hold) {
      for (SideRun* side : order_) RETURN_IF_ERROR(side->process->RunToHold());
    }
    for (SideRun* side : order_) side->process->Release();
    Answers answers;
    for (SideRun* side : order_) {
      ASSIGN_OR_RETURN(answers.emplace_back(), side->process->Receive());
    }
    return answers;
  }

  const TurnPlan& plan_;
  std::vector<SideRun*> order_;
  TakenTurns& taken_;
  std::mt19937_64& random_;
  Stopwatch began_;
};

}  // namespace

v1::Process SideRun::Measured() const {
  v1::Process measured;
  for (const Answer& step : steps) *measured.add_samples() = step.sample;
  measured.set_peak_bytes(peak_bytes);
  return measured;
}

bool TakenTurns::LacksResult() const {
  return std::ranges::any_of(
      sides, [](const SideRun& side) { return !side.process->results().has_latest; });
}

bool ChecksOnce(const TakenTurns& taken) { return taken.checks == 0 && taken.LacksResult(); }

absl::StatusOr<TakenTurns> TakeTurns(const std::vector<StartCase>& sides, const TurnPlan& plan) {
  std::mt19937_64 random(std::random_device{}());
  std::vector<size_t> shuffled(sides.size());
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::shuffle(shuffled.begin(), shuffled.end(), random);

  const auto pair_seed = static_cast<uint32_t>(random());
  TakenTurns taken{std::vector<SideRun>(sides.size())};
  std::vector<SideRun*> order;
  for (const size_t side : shuffled) {
    ASSIGN_OR_RETURN(taken.sides[side].process, sides[side](plan.case_name, pair_seed));
    order.push_back(&taken.sides[side]);
  }
  RETURN_IF_ERROR(Lockstep(plan, std::move(order), taken, random).Run());
  return taken;
}

}  // namespace bench
