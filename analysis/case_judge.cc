#include "analysis/case_judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/past/rules.h"
#include "analysis/results.h"
#include "analysis/robust.h"
#include "analysis/usage.h"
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

bool WantAsManyCpus(const IdleSteps& idle) {
  constexpr double kNotableFactor = 1.2;
  // Below one CPU, the sides differ in how much they sleep, which is known less exactly.
  constexpr double kNotableCpus = 0.5;
  const auto [fewer, more] = std::minmax(idle.base.cpus, idle.candidate.cpus);
  return fewer < 1 ? more < std::min(kNotableFactor, fewer + kNotableCpus)
                   : more < kNotableFactor * fewer;
}

// Other programs slow both sides alike, unless one wants more CPUs than the other. Gives the ratio
// that an idle machine would show, if that puts the verdict on time in doubt.
std::optional<double> DoubtingRatio(const CaseReport& judged, const MeasureSeries& time,
                                    double threshold) {
  constexpr double kNotableWait = 0.1;
  constexpr double kErrorOfIdleRatio = 1.25;
  const auto is_unmoved = [](const std::vector<double>& steps) {
    return std::ranges::min(steps) == std::ranges::max(steps);
  };
  if (time.typical.empty() || is_unmoved(time.steps.base) || is_unmoved(time.steps.candidate))
    return std::nullopt;
  const double base_ms = Median(time.processes.base);
  const double candidate_ms = Median(time.processes.candidate);
  const std::optional<IdleSteps> idle = EstimateIdleSteps(judged, base_ms, candidate_ms);
  if (!idle) return std::nullopt;
  if (std::min(idle->base.ms / base_ms, idle->candidate.ms / candidate_ms) > 1 - kNotableWait ||
      WantAsManyCpus(*idle))
    return std::nullopt;

  const double ratio = idle->candidate.ms / idle->base.ms;
  const double sure = kErrorOfIdleRatio * (1 + threshold);
  const v1::Estimate& busy = judged.time();
  const bool stands = (busy.verdict() == v1::WORSE && ratio >= std::min(busy.ratio(), sure)) ||
                      (busy.verdict() == v1::BETTER && ratio <= std::max(busy.ratio(), 1 / sure));
  return stands ? std::nullopt : std::optional(ratio);
}

// Its bounds then rule out nothing that a verdict turns on, and more such pairs would not help.
void Reopen(double idle_ratio, const Rule::Terms& terms, v1::Estimate& time) {
  time.set_verdict(v1::INCONCLUSIVE);
  if (time.has_low()) {
    time.set_low(std::min({time.low(), idle_ratio, 1 / (1 + terms.threshold)}));
    time.set_high(std::max({time.high(), idle_ratio, 1 + terms.margin}));
  }
  time.clear_looks_worse();
  time.clear_noise();
  time.clear_smallest_change();
  time.clear_pairs_to_settle();
}

}  // namespace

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
  const int cases = rule.terms().cases;
  const bool judges_results = rule.version() >= 3;
  if (!Worked(base)) {
    if (judges_results) JudgeResults(trials, cases, report);
    if (report.wrong().candidate()) return conclude(CaseReport::MISMATCH, report.message(), true);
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
  if (judges_results) {
    JudgeResults(trials, cases, report);
    if (trials.has_candidate() ? IsMismatch(trials, cases) : report.wrong().base()) {
      return conclude(CaseReport::MISMATCH, report.message(),
                      AgreementOf(trials, cases) == Agreement::kCandidateStrays);
    }
  } else if (std::optional<std::string> mismatch = PastMismatch(trials)) {
    return conclude(CaseReport::MISMATCH, *std::move(mismatch), true);
  }

  report.set_pairs(series.pairs());
  if (series.pairs() == 0 && trials.has_failures() && report.doubt() != CaseReport::UNSURE_RESULTS)
    return conclude(CaseReport::FAILED, "In every try, one side or the other failed.", false);
  if (series.pairs() == 0) {
    report.clear_is_unchecked();
    return report;
  }
  for (v1::Metric& metric : series.CompareMetrics()) *report.add_metrics() = std::move(metric);
  for (size_t place = 0; const MeasureSeries& one : series.measures()) {
    const v1::Estimate estimate = rule.Judge(index, place++);
    if (estimate.has_base()) one.measure.Record(estimate, report);
  }
  if (trials.has_candidate() && rule.version() >= 3) {
    if (const auto idle_ratio = DoubtingRatio(report, series.time(), rule.terms().threshold)) {
      Reopen(*idle_ratio, rule.terms(), *report.mutable_time());
      if (report.doubt() == CaseReport::NO_DOUBT) report.set_doubt(CaseReport::BUSY_MACHINE);
    }
  }
  return conclude(trials.has_candidate() ? CaseReport::COMPARED : CaseReport::MEASURED,
                  report.message(), HasVerdict(report, v1::WORSE));
}

}  // namespace bench
