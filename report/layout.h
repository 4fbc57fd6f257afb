// What a report says, and in which order.
#pragma once

#include "proto/report.pb.h"
#include "report/document.h"
#include "report/render.h"

namespace bench {

// Shows the `most_cases` most important cases, and says how many it left out. The last section
// but that one says what was measured, and where.
Document LayOut(const v1::Report& report, const RenderOptions& options, size_t most_cases);

// Two result files keep delta-rs-benchmarking's layout, which its users' scripts read.
inline bool IsFromResultFiles(const v1::Report& report) {
  return report.job() == 0 && !report.paired();
}
std::string RenderUnpaired(const v1::Report& report, const RenderOptions& options,
                           size_t most_cases);

// Says that `omitted` cases are left out, and where they are.
std::string DescribeOmitted(size_t omitted);

}  // namespace bench
