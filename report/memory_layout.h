// The parts of a report that only a MEMORY job has.
#pragma once

#include "proto/report.pb.h"
#include "report/document.h"

namespace bench {

std::string MemoryHeadline(const v1::Report& report);
// The verdict, the slope, and a plot of the points.
Section MemorySection(const v1::CaseReport& judged, const v1::Settings& settings);

}  // namespace bench
