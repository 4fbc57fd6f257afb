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

// If its culprit explains only a part of the change: a new bisection, of the commits around it.
std::optional<history_record::Bisection> SearchForTheRest(const history_record::Bisection& found);

}  // namespace bench
