#include "controller/queue/event_check.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace bench {
namespace {

bool IsSound(const v1::Sample& sample) {
  const auto is_finite = [](const auto& metric) { return std::isfinite(metric.second); };
  return sample.elapsed_ms() > 0 && std::isfinite(sample.elapsed_ms()) &&
         std::all_of(sample.metrics().begin(), sample.metrics().end(), is_finite);
}

bool IsSoundPair(const v1::Pair& pair) {
  const int steps = pair.base().samples_size();
  const int others = pair.candidate().samples_size();
  return steps + others > 0 && (!pair.has_base() || !pair.has_candidate() || others == steps) &&
         std::ranges::all_of(pair.base().samples(), IsSound) &&
         std::ranges::all_of(pair.candidate().samples(), IsSound);
}

bool IsSoundExplanation(const v1::Explanation& explanation) {
  const auto is_finite = [](const auto& costs) {
    return std::isfinite(costs.base() + costs.candidate());
  };
  return is_finite(explanation) && std::ranges::all_of(explanation.functions(), is_finite);
}

bool IsSoundEstimate(const v1::Estimate& estimate) {
  return v1::Verdict_IsValid(estimate.verdict()) && estimate.ratio() >= 0 &&
         std::isfinite(estimate.base() + estimate.candidate() + estimate.ratio() + estimate.low() +
                       estimate.high() + estimate.noise());
}

}  // namespace

bool IsFitToShow(const v1::CaseReport& judged) {
  constexpr size_t kMostBytes = 8192;
  const auto is_sound = [](const v1::Metric& metric) {
    return v1::Verdict_IsValid(metric.verdict()) && IsSoundEstimate(metric.estimate()) &&
           std::isfinite(metric.base() + metric.candidate());
  };
  return judged.ByteSizeLong() <= kMostBytes && v1::CaseReport::Status_IsValid(judged.status()) &&
         Printable(judged.message()) == judged.message() && IsSoundEstimate(judged.time()) &&
         IsSoundEstimate(judged.memory()) && std::ranges::all_of(judged.metrics(), is_sound);
}

bool IsWellFormed(const v1::Event& event) {
  if (event.has_pair()) return IsSoundPair(event.pair());
  if (event.has_explanation()) return IsSoundExplanation(event.explanation());
  if (event.has_selection()) {
    std::set<std::string> names;
    return std::ranges::all_of(event.selection().cases(), [&](const v1::Case& listed) {
      return names.insert(listed.name()).second;
    });
  }
  if (event.has_ending()) return v1::Ending::Cause_IsValid(event.ending().cause());
  return true;
}

}  // namespace bench
