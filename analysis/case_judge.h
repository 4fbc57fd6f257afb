// A case's status, from what each side made of it.
#pragma once

#include "analysis/rule.h"
#include "proto/report.pb.h"

namespace bench {

// Whether two results differ though the base agrees with itself.
bool IsMismatch(const v1::CaseTrials& trials);
// Whether the base gave two different results, so that nothing can be checked against it.
bool IsUnstable(const v1::Trial& trial);
// Whether timing the case would compare like with like.
bool IsWorthTiming(const v1::CaseTrials& trials);

// Of the rule's case at `index`. `trials` has no candidate in a job with one side.
v1::CaseReport JudgeCase(const v1::Case& listed, const v1::CaseTrials& trials, const Rule& rule,
                         size_t index);

}  // namespace bench
