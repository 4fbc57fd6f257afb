// Which results a job adds to the archive.
#pragma once

#include <vector>

#include "proto/report.pb.h"

namespace bench {

// One case on one side.
struct ResultKey {
  int case_index;
  bool is_candidate;
};
// None unless the job has succeeded in timing.
std::vector<ResultKey> ResultsOf(const v1::Report& report);

}  // namespace bench
