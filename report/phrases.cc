#include "report/phrases.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/usage.h"
#include "base/text.h"
#include "report/document.h"

namespace bench {
namespace {

using v1::CaseReport;

std::string ThreeDigits(double value, const char* unit) {
  if (value >= 1e6) return fmt::format("{:.2e} {}", value, unit);
  const int decimals = static_cast<int>(value < 99.95) + static_cast<int>(value < 9.995);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

std::string Milliseconds(double value) {
  if (value < 1e-3) return ThreeDigits(value * 1e6, "ns");
  if (value < 1) return ThreeDigits(value * 1e3, "µs");
  return value < 999.5 ? ThreeDigits(value, "ms") : ThreeDigits(value / 1e3, "s");
}

// Lower is worse: first by what happened, then by how much.
std::pair<int, double> Rank(const CaseReport& judged) {
  double worst_change = 0;
  bool is_better = false;
  for (const Measure& measure : ListedMeasures()) {
    const v1::Estimate estimate = measure.Of(judged);
    is_better |= estimate.verdict() == v1::BETTER;
    if (estimate.verdict() == v1::WORSE)
      worst_change = std::max(worst_change, std::abs(std::log(estimate.ratio())));
  }
  if (judged.status() == CaseReport::MISMATCH) return {0, 0};
  if (judged.status() == CaseReport::FAILED) return {judged.regression() ? 1 : 4, 0};
  if (HasVerdict(judged, v1::WORSE)) return {2, -worst_change};
  if (judged.status() == CaseReport::REMOVED) return {3, 0};
  if (judged.status() != CaseReport::COMPARED) return {9, 0};
  if (std::ranges::any_of(MeasuresIn(judged),
                          [&](const Measure& measure) { return measure.Of(judged).looks_worse(); }))
    return {4, -judged.time().ratio()};
  if (HasChangedMetric(judged)) return {5, -judged.time().ratio()};
  if (judged.time().verdict() == v1::INCONCLUSIVE) return {6, -judged.time().ratio()};
  return {is_better ? 7 : 8, -judged.time().ratio()};
}

}  // namespace

std::string Bytes(double value) {
  return value < 999.5e6 ? ThreeDigits(value / 1e6, "MB") : ThreeDigits(value / 1e9, "GB");
}

std::string Amount(double value, const Measure& measure) {
  if (measure.unit == "ms") return Milliseconds(value);
  if (measure.unit == "bytes") return Bytes(value);
  return measure.unit.empty() ? Number(value) : Number(value) + " " + measure.unit;
}

std::string Percent(double share) {
  const double percent = 100 * std::abs(share);
  if (percent >= 1e6) return fmt::format("{:.1e}%", percent);
  return fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string Change(double ratio) { return (ratio < 0.9995 ? "-" : "+") + Percent(ratio - 1); }

std::string ChangeInWords(double ratio, const Measure& measure) {
  if (IsCost(measure))
    return fmt::format("{} {} {}", Percent(ratio - 1),
                       ratio < 1 ? measure.words.less : measure.words.more,
                       Literal(measure.metric));
  return Percent(ratio - 1) + " " + (ratio < 1 ? measure.words.less : measure.words.more);
}

std::string Number(double value) {
  const bool whole = value == std::round(value) && std::abs(value) < 1e15;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

std::string Word(v1::Verdict verdict) { return Lowercase(v1::Verdict_Name(verdict)); }
std::string Word(CaseReport::Status status) { return Lowercase(CaseReport::Status_Name(status)); }
std::string Word(v1::JobState state) { return Lowercase(v1::JobState_Name(state)); }

v1::Verdict VerdictNamed(const std::string& word) {
  v1::Verdict verdict = v1::INCONCLUSIVE;
  v1::Verdict_Parse(absl::AsciiStrToUpper(word), &verdict);
  return verdict;
}

std::string IntervalOfChange(double low, double high) { return Change(low) + ".." + Change(high); }

std::string DescribeBackend(const v1::Settings& settings) {
  std::string backend = settings.storage_backend().empty() ? "local" : settings.storage_backend();
  if (settings.storage_latency_seconds() > 0)
    backend += fmt::format(", {:g} ms away", 1e3 * settings.storage_latency_seconds());
  if (settings.storage_bytes_per_second() > 0)
    backend += fmt::format(", {:g} MB/s", settings.storage_bytes_per_second() / 1e6);
  return backend;
}

double CandidateToShow(const v1::Report& report, const v1::Estimate& estimate) {
  return report.rule() >= 2 && estimate.has_ratio() ? estimate.base() * estimate.ratio()
                                                    : estimate.candidate();
}

bool HasChangedMetric(const CaseReport& judged) {
  return std::ranges::any_of(judged.metrics(), IsNotablyChanged);
}

std::vector<const CaseReport*> WorstFirst(const v1::Report& report) {
  std::multimap<std::pair<int, double>, const CaseReport*> ranked;
  for (const CaseReport& judged : report.cases()) ranked.emplace(Rank(judged), &judged);
  std::vector<const CaseReport*> cases;
  cases.reserve(ranked.size());
  for (const auto& [rank, judged] : ranked) cases.push_back(judged);
  return cases;
}

}  // namespace bench
