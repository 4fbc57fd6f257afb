#include "analysis/outcome.h"

#include <algorithm>
#include <cmath>

#include "analysis/failure_tally.h"
#include "analysis/robust.h"
#include "analysis/rule_3.h"

namespace bench {

using v1::CaseReport;

bool IsCleared(v1::Verdict verdict) {
  return verdict == v1::CLEARED || verdict == v1::SAME || verdict == v1::BETTER;
}

bool IsCleared(const CaseReport& judged) {
  if (judged.has_fit()) return judged.fit().passed();
  const auto is_cleared = [&](const Measure& measure) {
    return IsCleared(measure.Of(judged).verdict());
  };
  return judged.status() == CaseReport::COMPARED && judged.doubt() == CaseReport::NO_DOUBT &&
         !SeemsToFailMore(judged.failures()) && judged.has_time() &&
         std::ranges::all_of(MeasuresIn(judged), is_cleared);
}

bool IsOpen(const CaseReport& judged) {
  return judged.status() != CaseReport::NEW && judged.status() != CaseReport::UNSUPPORTED &&
         !judged.regression() && !IsCleared(judged);
}

bool CanGoOn(const CaseReport& judged) {
  const bool is_blamed = judged.base_result() == v1::Trial::FAILED;
  return IsOpen(judged) && !is_blamed && judged.status() != CaseReport::INCOMPARABLE &&
         judged.status() != CaseReport::MISMATCH && judged.doubt() != CaseReport::WRONG_RESULTS &&
         judged.doubt() != CaseReport::VARYING_RESULTS &&
         judged.doubt() != CaseReport::ONE_SIDED_RESULTS;
}

CaseCounts CountCases(const v1::Report& report) {
  CaseCounts counts;
  for (const CaseReport& judged : report.cases()) {
    if (judged.regression()) {
      ++counts.regressed;
    } else if (IsCleared(judged)) {
      ++counts.cleared;
    } else if (IsOpen(judged)) {
      ++counts.open;
    }
  }
  return counts;
}

Outcome OutcomeOf(const v1::Report& report, const Tolerance& tolerance) {
  const CaseCounts counts = CountCases(report);
  if (counts.regressed > tolerance.regressions) return Outcome::kRegressed;
  if (report.state() != v1::SUCCEEDED || !HasOutcome(report)) return Outcome::kIncomplete;
  if (report.spec().is_unaffected()) return Outcome::kClear;
  const bool has_cases = counts.regressed + counts.open + counts.cleared > 0;
  return has_cases && counts.open <= tolerance.open_cases ? Outcome::kClear : Outcome::kIncomplete;
}

std::optional<v1::Estimate> OverallOf(const v1::Report& report) {
  // A case stops when it looks good, which lowers its ratio by up to this share of its interval's
  // half. Unlike noise, that does not cancel between cases.
  constexpr double kBiasOfStopping = 0.15;
  std::vector<const CaseReport*> compared;
  std::optional<double> most_noise;
  for (const CaseReport& judged : report.cases()) {
    if (judged.status() != CaseReport::COMPARED || !judged.time().has_ratio()) continue;
    compared.push_back(&judged);
    if (judged.time().has_noise())
      most_noise = std::max(most_noise.value_or(0), judged.time().noise());
  }
  if (compared.empty()) return std::nullopt;
  if (compared.size() == 1) return compared[0]->time();

  std::vector<double> ratios;
  std::vector<double> halves;
  for (const CaseReport* judged : compared) {
    const v1::Estimate& time = judged->time();
    ratios.push_back(std::log(time.ratio()));
    // A case with too few pairs to tell is taken to be as noisy as the noisiest of the others.
    if (const auto noise = time.has_noise() ? time.noise() : most_noise) {
      halves.push_back(2.2 * std::log1p(*noise) / std::sqrt(judged->pairs()));
    } else if (time.has_low()) {
      halves.push_back(std::log(time.high() / time.low()) / 2);
    }
  }
  v1::Estimate overall;
  overall.set_ratio(std::exp(Mean(ratios)));
  if (halves.empty()) return overall;
  halves.resize(ratios.size(), std::ranges::max(halves));
  double squares = 0;
  for (const double half : halves) squares += half * half;
  const double half =
      std::sqrt(squares) / static_cast<double>(halves.size()) + kBiasOfStopping * Mean(halves);
  overall.set_low(overall.ratio() / std::exp(half));
  overall.set_high(overall.ratio() * std::exp(half));
  return overall;
}

std::optional<int> PairsToSettle(const CaseReport& judged) {
  // Of a case whose noise is not known yet.
  constexpr int kUsualPairs = 2 * Rule3::kFewestPairs;
  if (judged.pairs() == 0) return kUsualPairs;
  int pairs = judged.pairs() + (SeemsToFailMore(judged.failures()) ? kUsualPairs : 1);
  for (const Measure& measure : MeasuresIn(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    if (estimate.verdict() != v1::INCONCLUSIVE) continue;
    if (estimate.has_noise() && !estimate.has_pairs_to_settle()) return std::nullopt;
    pairs =
        std::max(pairs, estimate.has_pairs_to_settle() ? estimate.pairs_to_settle() : kUsualPairs);
  }
  return pairs;
}

std::optional<double> SecondsToSettle(const v1::Report& report) {
  std::vector<double> known;
  for (const CaseReport& judged : report.cases()) {
    if (judged.seconds_of_pair() > 0) known.push_back(judged.seconds_of_pair());
  }
  if (known.empty()) return std::nullopt;
  const double usual = Mean(known);
  double seconds = 0;
  for (const CaseReport& judged : report.cases()) {
    if (!CanGoOn(judged)) continue;
    const int pairs =
        PairsToSettle(judged).value_or(judged.pairs() + report.spec().settings().max_pairs());
    seconds += (pairs - judged.pairs()) * (judged.pairs() > 0 ? judged.seconds_of_pair() : usual);
  }
  return seconds;
}

}  // namespace bench
