#include "analysis/attempt_record.h"

#include "analysis/case_judge.h"
#include "analysis/memory_fit.h"
#include "analysis/robust.h"
#include "analysis/selection.h"
#include "proto/job_kind.h"

namespace bench {
namespace {

void JudgeMemory(const std::vector<v1::MemoryPoint>& points, double budget_ratio,
                 v1::CaseReport& judged) {
  if (points.empty()) return;
  *judged.mutable_fit() = FitMemory(points, budget_ratio);
  if (judged.status() == v1::CaseReport::PENDING) judged.set_status(v1::CaseReport::MEASURED);
  if (judged.status() != v1::CaseReport::MEASURED) judged.mutable_fit()->set_passed(false);
  judged.set_regression(!judged.fit().passed());
}

// The parts have the same builds, whichever each got first.
void AddBuild(v1::Build build, v1::Report& report) {
  auto& builds = *report.mutable_builds();
  if (std::ranges::count(builds, build.of_candidate(), &v1::Build::of_candidate) > 0) return;
  *builds.Add() = std::move(build);
  if (builds[0].of_candidate()) builds.SwapElements(0, builds.size() - 1);
}

// Keeps the worst of each, and the times of the part that took longest.
void AddConditions(v1::Conditions of_part, v1::Conditions& all) {
  if (of_part.seconds() >= all.seconds()) all.Swap(&of_part);
  all.set_steal_share(std::max(all.steal_share(), of_part.steal_share()));
  all.set_other_busy_cpus(std::max(all.other_busy_cpus(), of_part.other_busy_cpus()));
  all.set_swapped_pages(std::max(all.swapped_pages(), of_part.swapped_pages()));
  all.set_budget_ended(all.budget_ended() || of_part.budget_ended());
}

}  // namespace

bool IsMeasuredAnew(const v1::Report& earlier, const v1::Event& event) {
  return event.has_pair() && std::ranges::any_of(earlier.cases(), [&](const v1::CaseReport& one) {
           return one.doubt() == v1::CaseReport::BUSY_MACHINE &&
                  one.name() == event.pair().case_name();
         });
}

absl::StatusOr<std::vector<v1::Case>> SelectToContinue(std::vector<v1::Case> cases,
                                                       const v1::Continuing& continuing) {
  v1::Settings wanted;
  wanted.set_suite("all");
  *wanted.mutable_cases() = continuing.cases();
  // As in a listing, `all` then has the cases of sets too.
  return SelectCases(std::move(cases), wanted, v1::LIST);
}

void AttemptRecord::Select(v1::CaseList selection) {
  const std::vector<v1::Case> cases(selection.cases().begin(), selection.cases().end());
  const v1::Part part = selection.part();
  if (!selection_) {
    selection_ = std::move(selection);
    rule_ = Rule::Create(selection_->rule(), {report_.spec().settings(), selection_->cases_size()});
    *report_.mutable_unselected_cases() = selection_->unselected();
    if (rule_->version() > 1) report_.set_rule(rule_->version());
  }
  const auto measured_by = PartsOfCases(cases, part.count());
  const auto judged_with = PartsOfCases(cases, PartsToJudge(report_.spec(), part));
  own_.clear();
  for (const v1::Case& listed : cases) {
    if (measured_by.at(listed.name()) != part.number()) continue;
    own_.insert(listed.name());
    cases_[listed.name()] = {.index = rule_->AddCase(listed, judged_with.at(listed.name()))};
  }
}

AttemptRecord::CaseEvents* AttemptRecord::Own(const std::string& name) {
  return own_.contains(name) ? &cases_[name] : nullptr;
}

void AttemptRecord::Add(v1::Event event) {
  if (event.has_machine() && !report_.has_machine()) *report_.mutable_machine() = event.machine();
  if (event.has_checks()) *report_.add_checks() = event.checks();
  if (event.has_incident() && std::ranges::count(report_.incidents(), event.incident()) == 0)
    report_.add_incidents(event.incident());
  if (event.has_left_in_store()) report_.set_left_in_store(event.left_in_store());
  if (event.has_explanation()) *report_.add_explanations() = event.explanation();
  if (event.has_build()) AddBuild(std::move(*event.mutable_build()), report_);
  if (event.has_fixtures()) *report_.mutable_fixtures() = event.fixtures();
  if (event.has_conditions()) AddConditions(event.conditions(), *report_.mutable_conditions());
  if (event.has_selection()) Select(std::move(*event.mutable_selection()));
  if (CaseEvents* own = Own(event.trials().case_name()); own != nullptr && event.has_trials())
    own->trials = event.trials();
  if (CaseEvents* own = Own(event.memory_point().case_name());
      own != nullptr && event.has_memory_point())
    own->points.push_back(event.memory_point());
  if (CaseEvents* own = Own(event.pair().case_name()); own != nullptr && event.has_pair())
    AddPair(event, *own);
  if (!event.has_log()) last_at_seconds_ = event.at_seconds();
}

void AttemptRecord::AddPair(const v1::Event& event, CaseEvents& own) {
  if (!report_.has_first_pair_seconds()) report_.set_first_pair_seconds(event.at_seconds());
  // A lower limit never cuts off the pairs that a job has taken over.
  const v1::JobSpec& spec = report_.spec();
  const int most = spec.has_continuing() ? kMostPairs : spec.settings().max_pairs();
  if (!own.index || rule_->Series(*own.index).pairs() >= most) return;
  rule_->Add(*own.index, event.pair());
  own.seconds_of_pairs.push_back(std::max(event.at_seconds() - last_at_seconds_, 0.0));
}

void AttemptRecord::AddCases() {
  if (!selection_) return;
  const bool has_verdicts =
      report_.state() == v1::SUCCEEDED ||
      (report_.state() == v1::CANCELLED && KindOf(report_.spec()).compares_two_refs);
  for (const v1::Case& listed : selection_->cases()) {
    const CaseEvents& events = cases_[listed.name()];
    v1::CaseReport& judged = *report_.add_cases();
    if (report_.state() == v1::SUCCEEDED && !events.index) {
      judged.set_status(v1::CaseReport::FAILED);
      judged.set_message("No runner measured it: the harness lists other cases on each of them.");
      judged.set_regression(true);
    } else if (events.index && has_verdicts) {
      judged = JudgeCase(listed, events.trials, *rule_, *events.index);
      JudgeMemory(events.points, report_.spec().settings().budget_ratio(), judged);
      if (rule_->version() >= 3 && judged.status() == v1::CaseReport::COMPARED)
        judged.set_seconds_of_pair(Median(events.seconds_of_pairs));
    } else if (events.index) {
      judged.set_pairs(rule_->Series(*events.index).pairs());
    }
    judged.set_suite(listed.suite());
    judged.set_name(listed.name());
    judged.set_description(listed.description());
    judged.set_versions_differ(listed.has_candidate_version());
  }
}

}  // namespace bench
