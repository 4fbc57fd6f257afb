#include "analysis/rule.h"

#include "analysis/past/rules.h"
#include "analysis/rule_3.h"

namespace bench {

std::unique_ptr<Rule> Rule::Create(int version, const Terms& terms) {
  if (version >= kNewestRule) return std::make_unique<Rule3>(terms);
  return version == 2 ? CreateRule2(terms) : CreateRule1(terms);
}

}  // namespace bench
