#include "analysis/rule.h"

namespace bench {

std::unique_ptr<Rule> Rule::Create(int version, const Terms& terms) {
  return version < 2 ? CreateRule1(terms) : CreateRule2(terms);
}

bool LooksWorse(const Measure& measure, const v1::Estimate& estimate, double threshold) {
  if (estimate.looks_worse()) return true;
  if (estimate.verdict() != v1::INCONCLUSIVE || !estimate.has_low()) return false;
  const bool is_rise_worse = measure.VerdictOn(/*rise=*/true) == v1::WORSE;
  return (is_rise_worse ? estimate.low() : 1 / estimate.high()) > 1 + threshold;
}

}  // namespace bench
