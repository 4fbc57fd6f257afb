// The rules of earlier releases. They only judge stored samples, and no result of theirs may
// change: tests/analysis/past_rules_test.cc holds them, and what they use of analysis/, to that.
#pragma once

#include <optional>

#include "analysis/rule.h"

namespace bench {

std::unique_ptr<Rule> CreateRule1(const Rule::Terms& terms);
std::unique_ptr<Rule> CreateRule2(const Rule::Terms& terms);

// The message, if both rules take the sides' results to differ.
std::optional<std::string> PastMismatch(const v1::CaseTrials& trials);

}  // namespace bench
