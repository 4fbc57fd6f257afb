// What a report says of the causes of its regressions (docs/reports.md). Text has the marks of
// document.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proto/report.pb.h"
#include "report/document.h"

namespace bench {

// For the first `most` of those cases that are worse, the counters that moved. For each that was
// sampled, a few lines on the functions that grew.
Section WhySection(const v1::Report& report, const std::vector<const v1::CaseReport*>& cases,
                   size_t most = SIZE_MAX);

// One sentence, which names the case and the function that grew most.
std::string DescribeCause(const v1::Explanation& explanation);

// All of one of the report's explanations but that sentence.
Section ExplanationSection(const v1::Report& report, const v1::Explanation& explanation);

// What it can't show, and what to do about it.
std::vector<Note> LimitsOfExplanation(const v1::JobSpec& spec, const v1::Explanation& explanation);

}  // namespace bench
