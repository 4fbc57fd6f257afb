#include "agent/measure/measurement.h"

#include <deque>

#include "agent/measure/compared_case.h"
#include "agent/measure/turns.h"
#include "analysis/case_judge.h"
#include "analysis/schedule.h"
#include "analysis/selection.h"
#include "security/preflight/machine_load.h"

namespace bench {
namespace {

class LoadWatch {
 public:
  void Report(Journal& journal, bool budget_ended, double timed_seconds = 0) const {
    journal.Record([&](v1::Event& event) {
      *event.mutable_conditions() = MachineLoad::Read().Since(start_, watched_.Seconds());
      event.mutable_conditions()->set_budget_ended(budget_ended);
      event.mutable_conditions()->set_timed_seconds(timed_seconds);
    });
  }

 private:
  MachineLoad start_ = MachineLoad::Read();
  Stopwatch watched_;
};

double TimedSeconds(const v1::Pair& pair) {
  double ms = 0;
  for (const v1::Process* side : {&pair.base(), &pair.candidate()}) {
    for (const v1::Sample& sample : side->samples()) ms += sample.elapsed_ms();
  }
  return ms / 1000;
}

}  // namespace

absl::Status MeasureBothSides(const JobContext& job, const StartCase& base,
                              const StartCase& candidate, const std::vector<v1::Case>& all_cases,
                              std::vector<v1::CaseTrials> trials) {
  const v1::Settings& settings = job.settings();
  const auto rule = Rule::Create(kNewestRule, settings, static_cast<int>(all_cases.size()));
  const std::set<std::string> own = CasesOfPart(all_cases, job.part);
  std::vector<v1::Case> cases;
  std::deque<ComparedCase> compared;
  for (size_t i = 0; i < all_cases.size(); ++i) {
    if (!own.contains(all_cases[i].name())) continue;
    cases.push_back(all_cases[i]);
    compared.emplace_back(job, base, candidate, *rule, all_cases[i], std::move(trials[i]));
  }
  Schedule schedule(*rule, cases, settings.budget_seconds(), job.spec.kind() != v1::CALIBRATE);
  const std::set<std::string> first(job.spec.first_cases().begin(), job.spec.first_cases().end());
  for (size_t i = 0; i < cases.size(); ++i) {
    if (first.contains(cases[i].name())) schedule.PutFirst(i);
  }
  const LoadWatch load;
  double timed_seconds = 0;
  job.journal.SetCaseCount(all_cases.size());

  while (const std::optional<size_t> next = schedule.Next()) {
    const size_t index = *next;
    ComparedCase& one = compared[index];
    job.journal.SetProgress(
        "measuring",
        fmt::format("{}/{} cases done, pair {} of {}", cases.size() - schedule.OpenCases(),
                    cases.size(), schedule.Pairs(index) + 1, cases[index].name()),
        schedule.SecondsLeft());
    RETURN_IF_ERROR(one.Prepare());
    if (one.is_open()) {
      const Stopwatch took;
      ASSIGN_OR_RETURN(const std::optional<v1::Pair> pair,
                       one.TryPair(schedule.StepsFor(index, one.step_seconds())));
      pair ? schedule.Record(index, *pair, took.Seconds(), one.seems_to_fail_more())
           : schedule.Charge(took.Seconds());
      if (pair) timed_seconds += TimedSeconds(*pair);
    }
    if (!one.is_open()) schedule.Drop(index);
    if (schedule.IsOpen(index)) continue;
    v1::CaseReport judged = JudgeCase(cases[index], one.trials(), schedule.Series(index), *rule);
    judged.set_suite(cases[index].suite());
    judged.set_name(cases[index].name());
    job.journal.NoteSettled(std::move(judged));
  }
  load.Report(job.journal, schedule.OpenCases() > 0, timed_seconds);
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
    ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({base}, PlanAlone(name, job.settings())));
    const SideRun& run = turns.sides[0];
    if (!run.steps.empty()) {
      v1::Pair pair;
      pair.set_case_name(name);
      *pair.mutable_base() = run.Measured();
      if (cases[done].lacks_memory()) pair.mutable_base()->clear_peak_bytes();
      job.journal.Record([&](v1::Event& event) { *event.mutable_pair() = std::move(pair); });
    }
    job.journal.Record([&](v1::Event& event) {
      event.mutable_trials()->set_case_name(name);
      *event.mutable_trials()->mutable_base() = run.process->trial();
    });
  }
  load.Report(job.journal, false);
  return absl::OkStatus();
}

}  // namespace bench
