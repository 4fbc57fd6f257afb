#pragma once

#include "report/html/page.h"
#include "report/sweep_report.h"

namespace bench {

// The sweep's tables, and a plot of each case's paired ratios.
std::string SweepPage(const Sweep& sweep, Links links);

}  // namespace bench
