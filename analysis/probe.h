// A case's report, as what history needs of it.
#pragma once

#include <map>
#include <optional>

#include "proto/history.pb.h"

namespace bench {

namespace history_record = v1::history;

inline constexpr const char* kFailure = "failure";

// Of a log ratio, from one pair's noise, if that is known.
double StandardError(std::optional<double> noise, int pairs);

// By measure. A case that fails on the candidate alone has only `failure`, with a log ratio of 1.
// One that starts a new series has none.
std::map<std::string, history_record::Probe> ProbesOf(const v1::CaseReport& judged);
// Nothing unless the job succeeded and measured that.
std::optional<history_record::Probe> FindProbe(const v1::Report& report,
                                               const std::string& case_name,
                                               const std::string& measure);

// Whether it is `worse` or `better`, in the direction of `log_ratio`.
bool Agrees(const history_record::Probe& probe, double log_ratio);

}  // namespace bench
