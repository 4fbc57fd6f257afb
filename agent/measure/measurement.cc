#include "agent/measure/measurement.h"

#include <deque>
#include <set>

#include "agent/measure/compared_case.h"
#include "agent/measure/turns.h"
#include "analysis/attempt_record.h"
#include "analysis/case_judge.h"
#include "analysis/schedule.h"
#include "analysis/selection.h"
#include "proto/job_kind.h"
#include "proto/work.h"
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

// The same pairs in the same order, so that the two jobs have one allowance for false alarms.
void TakeOver(const std::vector<v1::Event>& earlier, std::deque<ComparedCase>& compared,
              Schedule& schedule) {
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < compared.size(); ++i) places[compared[i].trials().case_name()] = i;
  std::vector<ComparedCase::Past> pasts(compared.size());
  double last_at_seconds = 0;
  for (const v1::Event& event : earlier) {
    const double seconds =
        std::max(event.at_seconds() - std::exchange(last_at_seconds, event.at_seconds()), 0.0);
    const auto place =
        places.find(event.has_pair() ? event.pair().case_name() : event.trials().case_name());
    if (place == places.end()) continue;
    ComparedCase::Past& past = pasts[place->second];
    if (event.has_trials()) past.trials = &event.trials();
    if (!event.has_pair() || past.trials == nullptr) continue;
    ++past.pairs;
    past.seconds += seconds;
    past.steps += event.pair().base().samples_size() + event.pair().candidate().samples_size();
    if (event.pair().has_base() && !compared[place->second].versions_differ())
      schedule.Record(place->second, event.pair(), seconds, past.trials->failures());
  }
  for (size_t i = 0; i < compared.size(); ++i) {
    if (pasts[i].trials != nullptr) compared[i].Resume(pasts[i]);
  }
}

absl::StatusOr<std::set<std::string>> CasesToGoOn(const v1::JobSpec& spec,
                                                  std::vector<v1::Case> cases) {
  ASSIGN_OR_RETURN(cases, SelectToContinue(std::move(cases), spec.continuing()));
  std::set<std::string> names;
  for (const v1::Case& listed : cases) names.insert(listed.name());
  return names;
}

}  // namespace

absl::Status MeasureBothSides(const JobContext& job, const StartCase& base,
                              const StartCase& candidate, const std::vector<v1::Case>& all_cases,
                              std::vector<v1::CaseTrials> trials,
                              const std::vector<v1::Event>& earlier) {
  const v1::Settings& settings = job.settings();
  Rule3 rule({settings, static_cast<int>(all_cases.size())});
  const auto measured_by = PartsOfCases(all_cases, job.part.count());
  const auto judged_with = PartsOfCases(all_cases, PartsToJudge(job.spec, job.part));
  std::vector<v1::Case> cases;
  std::deque<ComparedCase> compared;
  for (size_t i = 0; i < all_cases.size(); ++i) {
    const v1::Case& listed = all_cases[i];
    if (measured_by.at(listed.name()) != job.part.number()) continue;
    cases.push_back(listed);
    rule.AddCase(listed, judged_with.at(listed.name()));
    compared.emplace_back(job, base, candidate, rule.terms(), listed, std::move(trials[i]));
  }
  Schedule schedule(rule, settings, /*is_calibration=*/!KindOf(job.spec).compares_two_refs);
  const std::set<std::string> first(job.spec.first_cases().begin(), job.spec.first_cases().end());
  for (size_t i = 0; i < cases.size(); ++i) {
    if (first.contains(cases[i].name())) schedule.PutFirst(i);
  }
  job.journal.SetCaseCount(all_cases.size());
  const auto note_if_settled = [&](size_t index) {
    if (!compared[index].is_open()) schedule.Drop(index);
    v1::CaseReport judged = JudgeCase(cases[index], compared[index].trials(), rule, index);
    if (!schedule.IsOpen(index) || judged.regression())
      job.journal.NoteSettled(std::move(judged), /*is_done=*/!schedule.IsOpen(index));
  };
  TakeOver(earlier, compared, schedule);
  ASSIGN_OR_RETURN(const std::set<std::string> wanted, CasesToGoOn(job.spec, all_cases));
  for (size_t i = 0; i < cases.size(); ++i) {
    // So that the report knows a new or a removed case, even if the budget never reaches it.
    if (!compared[i].do_both_work()) compared[i].RecordTrials();
    note_if_settled(i);
    if (!wanted.contains(cases[i].name())) schedule.Drop(i);
  }
  const LoadWatch load;
  double timed_seconds = 0;

  while (const std::optional<size_t> next = schedule.Next()) {
    const size_t index = *next;
    ComparedCase& one = compared[index];
    job.journal.SetProgress(
        "measuring",
        fmt::format("{}/{} cases done, pair {} of {}", cases.size() - schedule.OpenCases(),
                    cases.size(), schedule.Pairs(index) + 1, cases[index].name()),
        schedule.SecondsLeft());
    const Stopwatch took;
    ASSIGN_OR_RETURN(const std::optional<v1::Pair> pair,
                     one.Try(schedule.StepsFor(index, one.step_seconds()), schedule.budget_left()));
    schedule.Charge(took.Seconds());
    if (pair) {
      schedule.Record(index, *pair, took.Seconds(), one.trials().failures());
      timed_seconds += TimedSeconds(*pair);
    }
    note_if_settled(index);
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
    TurnPlan plan = PlanAlone(name, job.settings());
    // Only a project's own cases can have a known answer.
    if (!HasCases(job.spec.work())) plan.wants_check = ChecksOnce;
    ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({base}, plan));
    const SideRun& run = turns.sides[0];
    if (!run.steps.empty()) {
      v1::Pair pair;
      *pair.mutable_base() = run.Measured();
      RecordPair(job, cases[done], pair);
    }
    CaseResults results(job, name);
    v1::CaseTrials trials;
    trials.set_case_name(name);
    ASSIGN_OR_RETURN(*trials.mutable_base(), results.TrialOf(*run.process, /*of_candidate=*/false));
    RETURN_IF_ERROR(results.AddDifferences(trials));
    job.journal.Record([&](v1::Event& event) { *event.mutable_trials() = std::move(trials); });
  }
  load.Report(job.journal, false);
  return absl::OkStatus();
}

}  // namespace bench
