#pragma once

#include "controller/store/attempt_events.h"

namespace bench {

// Fills in all that follows from an attempt's events. The report must have its spec and state. A
// job gets verdicts if it has succeeded, or is a cancelled comparison.
void CompleteReport(v1::Report& report, const EventSource& next);

// The report of a job, from the events of each part's latest attempt.
v1::Report AssembleReport(const Job& job, const v1::JobSpec& spec, const EventSource& next);

// Completes a report that `is_outline`, in short transactions. Damaged events become a warning.
absl::Status FillOutline(Store& store, const Job& job, v1::Report& report);

// Of a running job: its progress, and the cases that its runners call settled.
void AddHeadway(const v1::JobStatus& status, v1::Report& report);

// A report with the job's spec, state and headway. Its cost does not grow with the samples.
v1::Report ReportOfStatus(Tables& tables, Job job, const v1::JobStatus& status);

}  // namespace bench
