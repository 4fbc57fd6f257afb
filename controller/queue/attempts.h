// The runners' side of the queue: sessions, leases and events.
#pragma once

#include "controller/queue/transition.h"

namespace bench {

// Takes in what the runner `name` says, and gives what it should be doing. A repeated or late
// message changes nothing, and one about an attempt that is over gets the order to stop.
v1::RunnerOrder Reconcile(Transition& step, const std::string& name, const v1::RunnerState& state);

// Takes jobs away from runners that have been silent for a whole lease.
void ExpireLeases(Transition& step);

// Queues every running part again. Those attempts do not count towards `max_attempts`.
void HandBackAttempts(Transition& step);

}  // namespace bench
