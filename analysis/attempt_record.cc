#include "analysis/attempt_record.h"

#include "analysis/case_judge.h"
#include "analysis/memory_fit.h"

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

}  // namespace

void AttemptRecord::Select(v1::CaseList selection) {
  selection_ = std::move(selection);
  const v1::Settings& settings = report_.spec().settings();
  rule_ = Rule::Create(std::min(selection_.rule(), RuleAskedBy(settings)), settings,
                       selection_.cases_size());
  if (rule_->version() > 1) report_.set_rule(rule_->version());
  for (const v1::Case& listed : selection_.cases())
    cases_[listed.name()].series = rule_->NewSeries(listed);
}

void AttemptRecord::Add(v1::Event event) {
  if (event.has_machine()) *report_.mutable_machine() = event.machine();
  if (event.has_checks()) *report_.add_checks() = event.checks();
  if (event.has_incident()) report_.add_incidents(event.incident());
  if (event.has_left_in_store()) report_.set_left_in_store(event.left_in_store());
  if (event.has_explanation()) *report_.add_explanations() = event.explanation();
  if (event.has_build()) *report_.add_builds() = std::move(*event.mutable_build());
  if (event.has_fixtures()) *report_.mutable_fixtures() = event.fixtures();
  if (event.has_conditions()) *report_.mutable_conditions() = event.conditions();
  if (event.has_selection()) Select(std::move(*event.mutable_selection()));
  if (event.has_trials()) cases_[event.trials().case_name()].trials = event.trials();
  if (event.has_memory_point())
    cases_[event.memory_point().case_name()].points.push_back(event.memory_point());
  if (event.has_pair()) {
    CaseSeries& series = cases_[event.pair().case_name()].series;
    if (series.pairs() < report_.spec().settings().max_pairs()) rule_->Add(event.pair(), series);
    if (!report_.has_first_pair_seconds()) report_.set_first_pair_seconds(event.at_seconds());
  }
}

Unchecked AttemptRecord::AddCases() {
  Unchecked unchecked;
  for (const v1::Case& listed : selection_.cases()) {
    const CaseEvents& events = cases_[listed.name()];
    v1::CaseReport& judged = *report_.add_cases();
    if (report_.state() == v1::SUCCEEDED) {
      judged = JudgeCase(listed, events.trials, events.series, *rule_);
      JudgeMemory(events.points, report_.spec().settings().budget_ratio(), judged);
    } else {
      judged.set_pairs(events.series.pairs());
    }
    judged.set_suite(listed.suite());
    judged.set_name(listed.name());
    judged.set_description(listed.description());
    judged.set_versions_differ(listed.has_candidate_version());
    if (IsUnstable(events.trials.base())) unchecked.unstable.push_back(listed.name());
    if (judged.status() == v1::CaseReport::COMPARED &&
        events.trials.base().result_hashes().empty() !=
            events.trials.candidate().result_hashes().empty()) {
      unchecked.one_sided.push_back(listed.name());
    }
  }
  return unchecked;
}

}  // namespace bench
