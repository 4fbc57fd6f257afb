#include "controller/store/result_keys.h"

#include "proto/job_kind.h"

namespace bench {

std::vector<ResultKey> ResultsOf(const v1::Report& report) {
  std::vector<ResultKey> keys;
  if (!KindOf(report.spec()).adds_to_history || report.spec().is_own_work() ||
      report.state() != v1::SUCCEEDED)
    return keys;
  for (int i = 0; i < report.cases_size(); ++i) {
    const v1::CaseReport& judged = report.cases(i);
    if (judged.base_result() != v1::Trial::ABSENT) keys.push_back({i, false});
    if (report.paired() && judged.candidate_result() != v1::Trial::ABSENT)
      keys.push_back({i, true});
  }
  return keys;
}

}  // namespace bench
