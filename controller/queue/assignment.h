#pragma once

#include "controller/queue/transition.h"

namespace bench {

// Gives the idle runner a part of a running job, or else the next job, if there is one for it. A
// job that may have several parts gets one for each runner of the same type that is idle at its
// start.
void AssignWork(Transition& step, const std::string& runner);

}  // namespace bench
