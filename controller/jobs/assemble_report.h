#pragma once

#include "controller/store/store.h"

namespace bench {

// The report of the job's latest attempt, from its stored events. Only a job that has succeeded
// gets verdicts: half a measurement has not kept to the rule's error allowance.
v1::Report AssembleReport(Tables& tables, const Job& job);

}  // namespace bench
