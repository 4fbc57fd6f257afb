// A comparison's cases, one to a row, each with all of its measures.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "proto/report.pb.h"
#include "report/html/page.h"

namespace bench {

// As a page's address has them. An empty or unknown one changes nothing.
struct CaseFilter {
  std::string text;  // That the name or the suite has.
  std::string show;  // A verdict, or "regressed". "inconclusive" shows the open cases.
  std::string sort;  // "name", or a measure's. By default the worst is first.
};

// For job.html.
nlohmann::json CaseTableValues(const v1::Report& report, const CaseFilter& filter, Links links);

}  // namespace bench
