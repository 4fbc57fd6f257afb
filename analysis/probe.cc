#include "analysis/probe.h"

#include <cmath>

#include "analysis/measures.h"

namespace bench {
namespace {

using history_record::Probe;

// Below it, rounding and the clock's ticks matter more than chance.
constexpr double kLeastError = 0.001;
// Of an estimate with too few pairs to tell.
constexpr double kUnknownError = 0.1;
// A case stops sooner when its noise looks small.
constexpr double kErrorMargin = 1.1;

Probe Make(double log_ratio, double error, v1::Verdict verdict) {
  Probe probe;
  probe.set_log_ratio(log_ratio);
  probe.set_error(std::max(error, kLeastError));
  probe.set_verdict(verdict);
  return probe;
}

}  // namespace

double StandardError(std::optional<double> noise, int pairs) {
  if (!noise || pairs < 1) return kUnknownError;
  return std::max(kErrorMargin * std::log1p(*noise) / std::sqrt(pairs), kLeastError);
}

std::map<std::string, Probe> ProbesOf(const v1::CaseReport& judged) {
  if (judged.versions_differ() && judged.status() != v1::CaseReport::FAILED) return {};
  if (judged.status() != v1::CaseReport::COMPARED) {
    if (!judged.regression()) return {};
    return {{kFailure, Make(1, 0, v1::WORSE)}};
  }
  std::map<std::string, Probe> probes = {{kFailure, Make(0, 0, v1::SAME)}};
  for (const Measure& measure : MeasuresIn(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    if (estimate.has_ratio()) {
      const double error = StandardError(
          estimate.has_noise() ? std::optional(estimate.noise()) : std::nullopt, judged.pairs());
      probes[measure.name] = Make(std::log(estimate.ratio()), error, estimate.verdict());
    } else if (measure.kind == Measure::Kind::kCounter) {
      // So that a count of none has a ratio too.
      const double ratio = std::max(estimate.candidate(), 0.5) / std::max(estimate.base(), 0.5);
      const double error = estimate.verdict() == v1::INCONCLUSIVE ? kUnknownError : 0;
      probes[measure.name] = Make(std::log(ratio), error, estimate.verdict());
    }
  }
  return probes;
}

std::optional<Probe> FindProbe(const v1::Report& report, const std::string& case_name,
                               const std::string& measure) {
  const auto judged = std::ranges::find(report.cases(), case_name, &v1::CaseReport::name);
  if (judged == report.cases().end()) return std::nullopt;
  const auto probes = ProbesOf(*judged);
  return probes.contains(measure) ? std::optional(probes.at(measure)) : std::nullopt;
}

bool Agrees(const Probe& probe, double log_ratio) {
  const bool has_changed = probe.verdict() == v1::WORSE || probe.verdict() == v1::BETTER;
  return has_changed && (probe.log_ratio() > 0) == (log_ratio > 0);
}

}  // namespace bench
