#pragma once

#include <vector>

#include "base/status.h"
#include "proto/report.pb.h"

namespace bench {

// Between two reports, or two of their cases, apart from what no runner signs. Empty if none.
std::string DifferencesOfVerdicts(const google::protobuf::Message& derived,
                                  const google::protobuf::Message& saved);

// Whether a saved report says what `events` do: the same ending, machine, checks and builds, and
// the verdicts that follow from the samples. What the controller only worded, such as warnings, is
// not looked at. `events` must end with an ending.
absl::Status AuditReport(const v1::Report& report, const std::vector<v1::Event>& events);

}  // namespace bench
