#pragma once

#include "controller/store/store.h"

namespace bench {

// The report of the job's latest attempt, from its stored events. Only a job that has succeeded
// gets verdicts: half a measurement has not kept to the rule's error allowance.
v1::Report AssembleReport(Tables& tables, const Job& job, const v1::JobSpec& spec);

// The saved report, or else the state so far. An unknown job is bad input.
absl::StatusOr<v1::Report> ReadReport(Store& store, const v1::ReportRequest& request);

// A report with the job's spec and state, and no results. Its cost does not grow with the samples.
v1::Report OutlineReport(Tables& tables, const v1::JobStatus& status);

}  // namespace bench
