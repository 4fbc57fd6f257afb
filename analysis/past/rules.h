// The rules of earlier releases. They only judge stored samples, and no result of theirs may
// change: tests/analysis/past_rules_test.cc holds them, and what they use of analysis/, to that.
#pragma once

#include "analysis/rule.h"

namespace bench {

std::unique_ptr<Rule> CreateRule1(const Rule::Terms& terms);
std::unique_ptr<Rule> CreateRule2(const Rule::Terms& terms);

}  // namespace bench
