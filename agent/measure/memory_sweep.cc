#include "agent/measure/memory_sweep.h"

#include <set>

#include "agent/measure/turns.h"
#include "analysis/memory_fit.h"
#include "base/text.h"

namespace bench {
namespace {

// The peaks of a threaded program differ by tens of MB from one run to the next.
constexpr size_t kProcessesForPoint = 3;

// Gives whether there is room for more.
absl::StatusOr<bool> MeasurePoint(const JobContext& job, const Harness& harness,
                                  const CaseEnvironment& environment, v1::MemoryPoint point,
                                  v1::Trial& trial) {
  job.journal.SetProgress("measuring",
                          fmt::format("{} at {} MB", point.case_name(), point.input_mb()));
  const TurnPlan plan{
      .case_name = point.case_name(), .turns = point.calls(), .takes_lifetime_peak = true};
  std::vector<int64_t> peaks;
  while (peaks.size() < kProcessesForPoint && !point.stopped()) {
    ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({harness.On(environment)}, plan));
    const auto& process = turns.sides[0].process;
    if (!process->works() && !process->peak_at_cap()) {
      trial = process->trial();
      return false;
    }
    peaks.push_back(process->peak_at_cap().value_or(turns.sides[0].peak_bytes));
    point.set_stopped(!process->works());
  }
  std::ranges::sort(peaks);
  point.set_least_bytes(peaks.front());
  point.set_peak_bytes(point.stopped() ? peaks.back() : peaks[peaks.size() / 2]);
  point.set_most_bytes(peaks.back());
  job.journal.Record([&](v1::Event& event) { *event.mutable_memory_point() = point; });
  return !point.stopped();
}

absl::Status SweepCase(const JobContext& job, const Harness& harness, const v1::Case& listed,
                       v1::Trial& trial) {
  const auto& given =
      job.settings().input_mb().empty() ? listed.input_mb() : job.settings().input_mb();
  const std::set<int> sizes(given.begin(), given.end());
  for (const int size : sizes) {
    CaseEnvironment environment{
        .variables = {{"BENCH_CASE", listed.name()}, {"BENCH_INPUT_MB", std::to_string(size)}},
        .memory_cap_bytes = job.settings().memory_cap_bytes()};
    job.journal.SetProgress("writing fixtures", fmt::format("{} at {} MB", listed.name(), size));
    // In a process of its own, so that making the input does not count.
    const absl::StatusOr<TemporaryFolder> input = harness.WriteData(environment.variables);
    if (absl::IsFailedPrecondition(input.status())) {
      trial.set_result(v1::Trial::FAILED);
      trial.set_message("could not write its input: " + Printable(Message(input.status())));
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(input.status());
    environment.fixtures = input->path();

    v1::MemoryPoint point;
    point.set_case_name(listed.name());
    point.set_input_mb(size);
    point.set_calls(1);
    ASSIGN_OR_RETURN(bool has_room, MeasurePoint(job, harness, environment, point, trial));
    for (const int calls : kRepeatedCalls) {
      if (size != *sizes.begin() || !has_room) break;
      point.set_calls(calls);
      ASSIGN_OR_RETURN(has_room, MeasurePoint(job, harness, environment, point, trial));
    }
    if (!has_room) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SweepMemory(const JobContext& job, const Harness& harness,
                         const std::vector<v1::Case>& cases) {
  for (const v1::Case& listed : cases) {
    v1::CaseTrials trials;
    trials.set_case_name(listed.name());
    RETURN_IF_ERROR(SweepCase(job, harness, listed, *trials.mutable_base()));
    job.journal.Record([&](v1::Event& event) { *event.mutable_trials() = trials; });
  }
  return absl::OkStatus();
}

}  // namespace bench
