#include "agent/measure/lockstep.h"

#include <array>

#include "analysis/schedule.h"

namespace bench {

absl::StatusOr<int64_t> CheckResult(const StartCase& start, const Workload& workload,
                                    v1::Trial& trial) {
  ASSIGN_OR_RETURN(const auto process, start(workload.case_name));
  ASSIGN_OR_RETURN(const Answer answer, process->Ask(HarnessRequest::kCheck));
  process->EndInput();
  ASSIGN_OR_RETURN(const int64_t peak_bytes, process->AwaitExit());
  trial.MergeFrom(process->trial());
  if (answer.result_hash) trial.add_result_hashes(*answer.result_hash);
  return peak_bytes;
}

absl::StatusOr<Observation> MeasurePair(const StartCase& base, const StartCase& candidate,
                                        const Workload& workload, double& step_seconds,
                                        std::mt19937_64& random) {
  Observation seen;
  seen.pair.set_case_name(workload.case_name);
  struct Runner {
    const StartCase* start;
    v1::Process* record;
    v1::Trial* trial;
    std::unique_ptr<HarnessProcess> process;
  };
  std::array<Runner, 2> sides = {{{&base, seen.pair.mutable_base(), &seen.base},
                                  {&candidate, seen.pair.mutable_candidate(), &seen.candidate}}};
  // From here on nothing knows which side is which, so nothing can favour one.
  std::shuffle(sides.begin(), sides.end(), random);
  for (Runner& side : sides) {
    ASSIGN_OR_RETURN(side.process, (*side.start)(workload.case_name));
  }

  // Both sides finish a turn even if one fails, to tell whether the fault is one side's alone.
  const auto take_turns = [&](int turns, bool timed) {
    for (const bool in_order : DrawTurnOrder(turns, random)) {
      if (!sides[0].process->works() || !sides[1].process->works()) break;
      const Stopwatch turn;
      const std::array order = {&sides[in_order ? 0 : 1], &sides[in_order ? 1 : 0]};
      const bool at_once = !timed && workload.warms_up_at_once;
      for (Runner* side : order) {
        if (at_once) side->process->Send(HarnessRequest::kTime);
      }
      for (Runner* side : order) {
        if (!at_once) side->process->Send(HarnessRequest::kTime);
        ASSIGN_OR_RETURN(Answer answer, side->process->Receive(HarnessRequest::kTime));
        if (timed) *side->record->add_samples() = std::move(answer.sample);
      }
      step_seconds = std::min(step_seconds, turn.Seconds() / (at_once ? 1 : 2));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(take_turns(workload.warmup_steps, false));
  for (Runner& side : sides) side.process->EndWarmUp();
  RETURN_IF_ERROR(take_turns(
      std::max(StepsPerPair(step_seconds, /*is_long=*/false), workload.least_steps), true));

  for (Runner& side : sides) side.process->EndInput();
  for (Runner& side : sides) {
    ASSIGN_OR_RETURN(const int64_t peak_bytes, side.process->AwaitExit());
    side.record->set_peak_bytes(peak_bytes);
    *side.trial = side.process->trial();
  }
  return seen;
}

absl::StatusOr<Observation> MeasureAlone(const StartCase& base, const Workload& workload,
                                         int steps) {
  Observation seen;
  seen.pair.set_case_name(workload.case_name);
  ASSIGN_OR_RETURN(const auto process, base(workload.case_name));
  for (int step = -workload.warmup_steps; step < steps && process->works(); ++step) {
    if (step == 0 && workload.warmup_steps > 0) process->EndWarmUp();
    ASSIGN_OR_RETURN(Answer answer, process->Ask(HarnessRequest::kTime));
    if (step >= 0 && process->works()) {
      *seen.pair.mutable_base()->add_samples() = std::move(answer.sample);
    }
  }
  process->EndInput();
  ASSIGN_OR_RETURN(const int64_t peak_bytes, process->AwaitExit());
  seen.pair.mutable_base()->set_peak_bytes(peak_bytes);
  seen.base = process->trial();
  return seen;
}

}  // namespace bench
