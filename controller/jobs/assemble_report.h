#pragma once

#include "controller/store/store.h"

namespace bench {

// Gives the next few events of an attempt, and none at its end.
using EventSource = std::function<std::vector<v1::Event>()>;

// Fills in all that follows from an attempt's events. The report must have its spec and state. Only
// a job that has succeeded gets verdicts: half a measurement has not kept to the rule's error
// allowance.
void CompleteReport(v1::Report& report, const EventSource& next);

// The report of the job's latest attempt, from its stored events.
v1::Report AssembleReport(Tables& tables, const Job& job, const v1::JobSpec& spec);

// A report with the job's spec and state, and no results. Its cost does not grow with the samples.
v1::Report OutlineReport(Tables& tables, const v1::JobStatus& status);

// One case on one side.
struct ResultKey {
  int case_index;
  bool is_candidate;
};
// None unless the job has succeeded in timing.
std::vector<ResultKey> ResultsOf(const v1::Report& report);

}  // namespace bench
