// The findings of a comparison, short enough for one screen.
#pragma once

#include "proto/report.pb.h"
#include "report/document.h"

namespace bench {

// The regressions, the open cases, the gains and the rest, of `cases`, which are the worst first.
// Without `all_cases`, each table stops after a few rows, and the cleared cases have none.
std::vector<Section> ComparisonSections(const v1::Report& report,
                                        const std::vector<const v1::CaseReport*>& cases,
                                        bool all_cases);

// For the end of a list that `--all-cases` would make longer.
std::string DescribeMoreCases(size_t more);

// A few words, as in "needs about 12 pairs".
std::string WhyOpen(const v1::Report& report, const v1::CaseReport& judged);

// "Overall, time changed by +1.2% (-0.3%..+2.7%).", or nothing.
std::string DescribeOverall(const v1::Report& report);

}  // namespace bench
