// What a bisection compares next, and what it makes of the answer (docs/history.md).
#pragma once

#include "analysis/probe.h"

namespace bench {

inline bool HasEnded(const history_record::Bisection& bisection) {
  return bisection.stage() > history_record::Bisection::CONFIRMING_CULPRIT;
}

// Of a bisection that has not ended. It needs its submission, and at least two refs.
v1::Submission NextComparison(const history_record::Bisection& bisection);

// Takes the report of that comparison, which has ended.
void Advance(history_record::Bisection& bisection, const v1::Report& report);

}  // namespace bench
