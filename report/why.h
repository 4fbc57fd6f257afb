// What a report says of the causes of its regressions (docs/why.md). Text has the marks of
// document.h.
#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "report/document.h"

namespace bench {

// For each of those cases that is worse, the counters that moved. For each that was profiled, a few
// lines on the functions that grew.
Section WhySection(const v1::Report& report, const std::vector<const v1::CaseReport*>& cases);

// One sentence, which names the case and the function that grew most.
std::string DescribeCause(const v1::Explanation& explanation);

// All of one profile but that sentence.
Section ProfileSection(const v1::JobSpec& spec, const v1::Explanation& explanation);

// What the profile can't show, and what to do about it.
std::vector<Note> LimitsOfProfile(const v1::JobSpec& spec, const v1::Explanation& explanation);

}  // namespace bench
