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

// Whether the rule compares no work whose version differs between the sides.
bool IsIncomparable(const v1::Case& listed, const Rule& rule);

// Fills in all but the names. `trials` has no candidate in a job with one side.
v1::CaseReport JudgeCase(const v1::Case& listed, const v1::CaseTrials& trials,
                         const CaseSeries& series, const Rule& rule);

// Whether the case has an answer on time, or one that makes time beside the point.
bool IsSettled(const v1::CaseReport& report);

// Whether it has such a case, or needs none.
bool HasAnswer(const v1::Report& report);

// Whether a case that has not regressed looks far worse, and lacks only pairs.
bool IsSuspect(const v1::CaseReport& report, double threshold);

}  // namespace bench
