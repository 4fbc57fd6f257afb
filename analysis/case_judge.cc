#include "analysis/case_judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace bench {
namespace {

using v1::CaseReport;
using v1::Trial;

bool Worked(const Trial& trial) { return trial.result() == Trial::WORKED; }
bool Failed(const Trial& trial) { return trial.result() == Trial::FAILED; }

std::string WhyMissing(const char* side, const Trial& trial) {
  if (trial.result() == Trial::ABSENT) return fmt::format("The {} does not have it.", side);
  return fmt::format("The {} does not support it: {}.", side, Quote(trial.message()));
}

std::string DescribeFailure(const v1::CaseTrials& trials) {
  const Trial& base = trials.base();
  const Trial& candidate = trials.candidate();
  if (!trials.has_candidate()) return "The harness " + base.message();
  if (!Failed(base)) return "The candidate " + candidate.message();
  if (!Failed(candidate)) return "The base " + base.message();
  if (base.message() == candidate.message()) return "Each side " + base.message();
  return fmt::format("The base {}\nThe candidate {}", base.message(), candidate.message());
}

std::string DescribeMismatch(const v1::CaseTrials& trials) {
  const std::string& expected = trials.base().result_hashes(0);
  const auto& hashes = trials.candidate().result_hashes();
  const auto other = std::ranges::find_if(hashes, [&](auto& hash) { return hash != expected; });
  return fmt::format("The results differ: the base's hash is {}, the candidate's {}.",
                     Quote(Shorten(expected, 24)), Quote(Shorten(*other, 24)));
}

// Each side's values, without a word on how they compare.
void RecordValues(const CaseSeries& series, CaseReport& report) {
  for (v1::Metric& metric : series.CompareMetrics()) {
    metric.clear_changed();
    *report.add_metrics() = std::move(metric);
  }
  for (const MeasureSeries& one : series.measures()) {
    if (!one.measure.metric.empty() || one.processes.candidate.empty()) continue;
    v1::Estimate estimate;
    SetValues(one, estimate);
    one.measure.Record(estimate, report);
  }
}

CaseReport::Doubt DoubtOfResults(const v1::CaseTrials& trials) {
  if (IsUnstable(trials.base())) return CaseReport::VARYING_RESULTS;
  return trials.base().result_hashes().empty() == trials.candidate().result_hashes().empty()
             ? CaseReport::NO_DOUBT
             : CaseReport::ONE_SIDED_RESULTS;
}

}  // namespace

bool IsUnstable(const Trial& trial) {
  const auto& hashes = trial.result_hashes();
  return std::ranges::adjacent_find(hashes, std::not_equal_to()) != hashes.end();
}

bool IsMismatch(const v1::CaseTrials& trials) {
  const auto& expected = trials.base().result_hashes();
  return !expected.empty() && !IsUnstable(trials.base()) &&
         std::ranges::any_of(trials.candidate().result_hashes(),
                             [&](const std::string& hash) { return hash != expected[0]; });
}

bool IsWorthTiming(const v1::CaseTrials& trials) {
  return Worked(trials.base()) && Worked(trials.candidate()) && !IsMismatch(trials);
}

CaseReport JudgeCase(const v1::Case& listed, const v1::CaseTrials& trials, const Rule& rule,
                     size_t index) {
  const CaseSeries& series = rule.Series(index);
  const Trial& base = trials.base();
  const Trial& candidate = trials.candidate();
  CaseReport report;
  report.set_suite(listed.suite());
  report.set_name(listed.name());
  report.set_base_result(base.result());
  report.set_candidate_result(candidate.result());
  if (trials.has_failures()) *report.mutable_failures() = trials.failures();
  const auto conclude = [&](CaseReport::Status status, std::string message, bool regression) {
    report.set_status(status);
    report.set_message(std::move(message));
    report.set_regression(regression);
    return report;
  };

  if (Failed(base) || Failed(candidate)) {
    return conclude(CaseReport::FAILED, DescribeFailure(trials), !Failed(base));
  }
  if (!Worked(base) && !(trials.has_candidate() && Worked(candidate))) {
    const Trial& telling = base.result() == Trial::UNSUPPORTED ? base : candidate;
    return conclude(CaseReport::UNSUPPORTED, "The harness says: " + Quote(telling.message()) + ".",
                    false);
  }
  if (!Worked(base)) {
    RecordValues(series, report);
    return conclude(CaseReport::NEW, WhyMissing("base", base), false);
  }
  if (!Worked(candidate)) {
    return conclude(CaseReport::REMOVED, WhyMissing("candidate", candidate), true);
  }
  if (listed.has_candidate_version() && rule.version() >= 2) {
    RecordValues(series, report);
    return conclude(CaseReport::INCOMPARABLE,
                    fmt::format("Its version goes from {} to {}, so the sides do different work.",
                                Quote(listed.version()), Quote(listed.candidate_version())),
                    false);
  }
  if (IsMismatch(trials)) return conclude(CaseReport::MISMATCH, DescribeMismatch(trials), true);

  report.set_pairs(series.pairs());
  if (series.pairs() == 0 && trials.has_failures())
    return conclude(CaseReport::FAILED, "In every try, one side or the other failed.", false);
  if (series.pairs() == 0) return report;
  for (v1::Metric& metric : series.CompareMetrics()) *report.add_metrics() = std::move(metric);
  for (size_t place = 0; const MeasureSeries& one : series.measures()) {
    const v1::Estimate estimate = rule.Judge(index, place++);
    if (estimate.has_base()) one.measure.Record(estimate, report);
  }
  if (trials.has_candidate() && rule.version() >= 3) report.set_doubt(DoubtOfResults(trials));
  return conclude(trials.has_candidate() ? CaseReport::COMPARED : CaseReport::MEASURED, "",
                  HasVerdict(report, v1::WORSE));
}

}  // namespace bench
