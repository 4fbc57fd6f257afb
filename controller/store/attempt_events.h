// The stored events of the latest attempt of each of a job's parts, without its log, a few at a
// time.
#pragma once

#include "controller/store/store.h"

namespace bench {

// Gives the next few events of an attempt, and none at its end.
using EventSource = std::function<std::vector<v1::Event>()>;

// Each few in a transaction of their own. If one fails, they end early, and `outcome` says why.
EventSource AttemptEvents(Store& store, const Job& job, absl::Status& outcome);

}  // namespace bench
