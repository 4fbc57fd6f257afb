#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/html/job_page.h"

namespace bench {

// For job.html: each regression, with its cause and where to go from there.
nlohmann::json FindingValues(const JobFacts& facts, Links links);
// The functions that grew, and their flame graphs.
nlohmann::json ExplanationValues(const JobFacts& facts, Links links);

}  // namespace bench
