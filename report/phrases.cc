#include "report/phrases.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/rule_3.h"
#include "analysis/usage.h"
#include "base/text.h"
#include "report/document.h"

namespace bench {
namespace {

using v1::CaseReport;

// From here on, a percentage is hard to read.
constexpr double kRatioInTimes = 9.95;

std::string Times(double ratio) {
  if (ratio < kRatioInTimes) return fmt::format("{:.1f}", ratio);
  return ratio < 1e6 ? fmt::format("{:.0f}", ratio) : fmt::format("{:.1e}", ratio);
}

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

bool LooksFarWorse(const CaseReport& judged) {
  return std::ranges::any_of(
      MeasuresIn(judged), [&](const Measure& measure) { return measure.Of(judged).looks_worse(); });
}

// Lower is worse: first by what happened, then by how much.
std::pair<int, double> Rank(const CaseReport& judged) {
  // How far the measure with that verdict has gone that went furthest towards `side`.
  const auto furthest = [&](v1::Verdict verdict, v1::Verdict side) {
    double most = 0;
    for (const Measure& measure : ListedMeasures()) {
      const v1::Estimate estimate = measure.Of(judged);
      if (estimate.verdict() == verdict && Seems(side, measure, estimate, 0))
        most = std::max(most, std::abs(std::log(estimate.ratio())));
    }
    return -most;
  };
  if (judged.status() == CaseReport::MISMATCH) return {judged.regression() ? 0 : 4, -1};
  if (judged.doubt() == CaseReport::WRONG_RESULTS && !judged.regression()) return {4, -1};
  if (judged.status() == CaseReport::FAILED) return {judged.regression() ? 1 : 4, 0};
  if (HasVerdict(judged, v1::WORSE)) return {2, furthest(v1::WORSE, v1::WORSE)};
  if (judged.status() == CaseReport::REMOVED) return {3, 0};
  if (judged.status() != CaseReport::COMPARED) return {9, 0};
  if (IsOpen(judged)) return {LooksFarWorse(judged) ? 4 : 5, furthest(v1::INCONCLUSIVE, v1::WORSE)};
  if (HasVerdict(judged, v1::BETTER)) return {7, furthest(v1::BETTER, v1::BETTER)};
  return {HasChangedMetric(judged) ? 6 : 8, -judged.time().ratio()};
}

}  // namespace

std::string Bytes(double value) {
  return value < 999.5e6 ? ThreeDigits(value / 1e6, "MB") : ThreeDigits(value / 1e9, "GB");
}

std::string Size(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  if (bytes < 999'500) return fmt::format("{:.3g} kB", static_cast<double>(bytes) / 1e3);
  return Bytes(static_cast<double>(bytes));
}

std::string Amount(double value, const Measure& measure) {
  if (value == 0) return "0";
  if (measure.unit == "ms") return Milliseconds(value);
  if (measure.unit == "bytes") return Bytes(value);
  return measure.unit.empty() ? Number(value) : Number(value) + " " + measure.unit;
}

std::string Percent(double share) {
  const double percent = 100 * std::abs(share);
  if (percent >= 1e6) return fmt::format("{:.1e}%", percent);
  return fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string Change(double ratio) {
  if (ratio >= kRatioInTimes) return Times(ratio) + "x";
  return (ratio < 0.9995 ? "-" : "+") + Percent(ratio - 1);
}

std::string ChangeInWords(double ratio, const Measure& measure) {
  // "99% faster" would be read as twice as fast.
  const double times = measure.unit == "ms" && ratio > 0 ? std::max(ratio, 1 / ratio) : ratio;
  return fmt::format("{} {}{}",
                     times >= kRatioInTimes ? Times(times) + " times" : Percent(ratio - 1),
                     ratio < 1 ? measure.words.less : measure.words.more,
                     IsCost(measure) ? " " + Literal(measure.metric) : "");
}

std::string Number(double value) {
  const bool whole = value == std::round(value) && std::abs(value) < 1e15;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

std::string Word(v1::Verdict verdict) { return Lowercase(v1::Verdict_Name(verdict)); }
std::string Word(CaseReport::Status status) { return Lowercase(CaseReport::Status_Name(status)); }
std::string Word(v1::JobState state) { return Lowercase(v1::JobState_Name(state)); }

std::string Word(Outcome outcome) {
  if (outcome == Outcome::kClear) return "clear";
  return outcome == Outcome::kRegressed ? "regressed" : "incomplete";
}

v1::Verdict VerdictNamed(const std::string& word) {
  v1::Verdict verdict = v1::INCONCLUSIVE;
  v1::Verdict_Parse(absl::AsciiStrToUpper(word), &verdict);
  return verdict;
}

std::string IntervalOfChange(double low, double high) {
  const bool is_in_times = low >= 1 && high >= kRatioInTimes;
  return (is_in_times ? Times(low) + "x" : Change(low)) + ".." + Change(high);
}

std::string DescribeBackend(const v1::Settings& settings) {
  std::string backend = settings.storage_backend().empty() ? "local" : settings.storage_backend();
  if (settings.starts_store()) backend += ", on the runner";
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
