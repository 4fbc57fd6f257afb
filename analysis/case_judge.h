// A case's status, from what each side made of it.
#pragma once

#include "analysis/rule.h"
#include "proto/report.pb.h"

namespace bench {

// Of the rule's case at `index`. `trials` has no candidate in a job with one side.
v1::CaseReport JudgeCase(const v1::Case& listed, const v1::CaseTrials& trials, const Rule& rule,
                         size_t index);

}  // namespace bench
