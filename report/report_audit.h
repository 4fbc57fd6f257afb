#pragma once

#include <vector>

#include "base/status.h"
#include "proto/report.pb.h"

namespace bench {

// Whether a saved report says what `events` do: the same ending, machine, checks and builds, and
// the verdicts that follow from the samples. What the controller only worded, such as warnings, is
// not looked at. `events` must end with an ending.
absl::Status AuditReport(const v1::Report& report, const std::vector<v1::Event>& events);

}  // namespace bench
