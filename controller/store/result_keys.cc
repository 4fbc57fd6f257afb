#include "controller/store/result_keys.h"

namespace bench {

std::vector<ResultKey> ResultsOf(const v1::Report& report) {
  const v1::JobKind kind = report.spec().kind();
  const bool times = kind == v1::COMPARE || kind == v1::CALIBRATE || kind == v1::RUN;
  std::vector<ResultKey> keys;
  if (!times || report.spec().is_own_work() || report.state() != v1::SUCCEEDED) return keys;
  for (int i = 0; i < report.cases_size(); ++i) {
    const v1::CaseReport& judged = report.cases(i);
    if (judged.base_result() != v1::Trial::ABSENT) keys.push_back({i, false});
    if (report.paired() && judged.candidate_result() != v1::Trial::ABSENT)
      keys.push_back({i, true});
  }
  return keys;
}

}  // namespace bench
