#include "agent/measure/measurement.h"

#include <limits>

#include "agent/measure/lockstep.h"
#include "analysis/case_judge.h"
#include "analysis/schedule.h"
#include "security/preflight/machine_load.h"

namespace bench {
namespace {

// A base that picks one of two results at random agrees with itself this often 1 time in 128.
constexpr int kChecksToTrustBase = 8;

bool Works(const v1::Trial& trial) { return trial.result() == v1::Trial::WORKED; }

class LoadWatch {
 public:
  void Report(Journal& journal, bool budget_ended) const {
    journal.Record([&](v1::Event& event) {
      *event.mutable_conditions() = MachineLoad::Read().Since(start_, watched_.Seconds());
      event.mutable_conditions()->set_budget_ended(budget_ended);
    });
  }

 private:
  MachineLoad start_ = MachineLoad::Read();
  Stopwatch watched_;
};

absl::Status CheckResults(const StartCase& base, const StartCase& candidate,
                          const Workload& workload, v1::CaseTrials& trials) {
  if (Works(trials.base())) RETURN_IF_ERROR(CheckResult(base, workload, *trials.mutable_base()));
  if (Works(trials.candidate())) {
    RETURN_IF_ERROR(CheckResult(candidate, workload, *trials.mutable_candidate()));
  }
  for (int checks = 1; checks < kChecksToTrustBase && Works(trials.base()) && IsMismatch(trials);
       ++checks) {
    RETURN_IF_ERROR(CheckResult(base, workload, *trials.mutable_base()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureBothSides(const JobContext& job, const StartCase& base,
                              const StartCase& candidate, const std::vector<v1::Case>& cases,
                              std::vector<v1::CaseTrials> trials) {
  const Rule rule(job.settings(), static_cast<int>(trials.size()));
  Schedule schedule(rule, cases, job.settings().budget_seconds(), job.spec.kind() != v1::CALIBRATE);
  std::vector<double> step_seconds(trials.size(), std::numeric_limits<double>::infinity());
  std::mt19937_64 random(std::random_device{}());
  const LoadWatch load;

  while (const std::optional<size_t> next = schedule.Next()) {
    const size_t index = *next;
    v1::CaseTrials& outcome = trials[index];
    const Workload workload{outcome.case_name(), job.settings().warmup()};
    const auto report_outcome = [&] {
      job.journal.Record([&](v1::Event& event) { *event.mutable_trials() = outcome; });
      if (!IsWorthTiming(outcome)) schedule.Drop(index);
    };
    job.journal.SetProgress(
        "measuring",
        fmt::format("{}/{} cases done, pair {} of {}", trials.size() - schedule.OpenCases(),
                    trials.size(), schedule.Pairs(index) + 1, outcome.case_name()),
        schedule.SecondsLeft());
    if (schedule.Pairs(index) == 0) {
      RETURN_IF_ERROR(CheckResults(base, candidate, workload, outcome));
      report_outcome();
      if (!IsWorthTiming(outcome)) continue;
    }

    const Stopwatch measuring;
    ASSIGN_OR_RETURN(Observation seen,
                     MeasurePair(base, candidate, workload, step_seconds[index], random));
    if (Works(seen.base) && Works(seen.candidate)) {
      schedule.Record(index, seen.pair, measuring.Seconds());
      job.journal.Record([&](v1::Event& event) { *event.mutable_pair() = std::move(seen.pair); });
    } else {
      outcome.mutable_base()->MergeFrom(seen.base);
      outcome.mutable_candidate()->MergeFrom(seen.candidate);
      report_outcome();
    }
  }
  load.Report(job.journal, schedule.OpenCases() > 0);
  return absl::OkStatus();
}

absl::Status MeasureOneSide(const JobContext& job, const StartCase& base,
                            const std::vector<v1::Case>& cases) {
  const LoadWatch load;
  const Stopwatch measuring;
  for (size_t done = 0; done < cases.size(); ++done) {
    const std::string& name = cases[done].name();
    const double share_left = static_cast<double>(cases.size() - done) / static_cast<double>(done);
    job.journal.SetProgress(
        "measuring", fmt::format("{}/{} cases done, now {}", done, cases.size(), name),
        done == 0 ? std::nullopt : std::optional(measuring.Seconds() * share_left));
    ASSIGN_OR_RETURN(Observation seen, MeasureAlone(base, {name, job.settings().warmup()},
                                                    job.settings().iterations()));
    if (!seen.pair.base().samples().empty()) {
      job.journal.Record([&](v1::Event& event) { *event.mutable_pair() = std::move(seen.pair); });
    }
    job.journal.Record([&](v1::Event& event) {
      event.mutable_trials()->set_case_name(name);
      *event.mutable_trials()->mutable_base() = seen.base;
    });
  }
  load.Report(job.journal, false);
  return absl::OkStatus();
}

}  // namespace bench
