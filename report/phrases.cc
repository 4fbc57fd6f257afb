#include "report/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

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

std::string Bytes(double value) {
  return value < 999.5e6 ? ThreeDigits(value / 1e6, "MB") : ThreeDigits(value / 1e9, "GB");
}

// Lower is worse: first by what happened, then by how much.
std::pair<int, double> Rank(const CaseReport& judged) {
  const auto either = [&](v1::Verdict verdict) {
    return judged.time().verdict() == verdict ||
           (judged.has_memory() && judged.memory().verdict() == verdict);
  };
  double worst_ratio = 0;
  for (const v1::Estimate* estimate : {&judged.time(), &judged.memory()}) {
    if (estimate->verdict() == v1::WORSE) worst_ratio = std::max(worst_ratio, estimate->ratio());
  }
  if (judged.status() == CaseReport::MISMATCH) return {0, 0};
  if (judged.status() == CaseReport::FAILED) return {judged.regression() ? 1 : 4, 0};
  if (either(v1::WORSE) ||
      std::ranges::count(judged.metrics(), v1::WORSE, &v1::Metric::verdict) > 0)
    return {2, -worst_ratio};
  if (judged.status() == CaseReport::REMOVED) return {3, 0};
  if (judged.status() != CaseReport::COMPARED) return {9, 0};
  if (HasChangedMetric(judged)) return {5, -judged.time().ratio()};
  if (judged.time().verdict() == v1::INCONCLUSIVE) return {6, -judged.time().ratio()};
  return {either(v1::BETTER) ? 7 : 8, -judged.time().ratio()};
}

}  // namespace

const Measure kTime{"time", "slower", "faster", &CaseReport::time, Milliseconds};
const Measure kMemory{"memory", "more memory", "less memory", &CaseReport::memory, Bytes};

std::string Percent(double share) {
  const double percent = 100 * std::abs(share);
  if (percent >= 1e6) return fmt::format("{:.1e}%", percent);
  return fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string Change(double ratio) { return (ratio < 0.9995 ? "-" : "+") + Percent(ratio - 1); }

std::string ChangeInWords(double ratio, const Measure& measure) {
  return Percent(ratio - 1) + " " + (ratio < 1 ? measure.less : measure.more);
}

std::string Number(double value) {
  const bool whole = value == std::round(value) && std::abs(value) < 1e15;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

std::string Word(v1::Verdict verdict) { return Lowercase(v1::Verdict_Name(verdict)); }
std::string Word(CaseReport::Status status) { return Lowercase(CaseReport::Status_Name(status)); }
std::string Word(v1::JobState state) { return Lowercase(v1::JobState_Name(state)); }

std::string DescribeBackend(const v1::Settings& settings) {
  std::string backend = settings.storage_backend().empty() ? "local" : settings.storage_backend();
  if (settings.storage_latency_seconds() > 0)
    backend += fmt::format(", {:g} ms away", 1e3 * settings.storage_latency_seconds());
  if (settings.storage_bytes_per_second() > 0)
    backend += fmt::format(", {:g} MB/s", settings.storage_bytes_per_second() / 1e6);
  return backend;
}

bool HasChangedMetric(const CaseReport& judged) {
  return std::ranges::any_of(judged.metrics(), &v1::Metric::changed);
}

std::vector<const CaseReport*> WorstFirst(const v1::Report& report) {
  std::vector<const CaseReport*> cases(report.cases().pointer_begin(),
                                       report.cases().pointer_end());
  std::ranges::stable_sort(cases, {}, [](const CaseReport* judged) { return Rank(*judged); });
  return cases;
}

}  // namespace bench
