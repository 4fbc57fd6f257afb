// The runners that the CA has enrolled, together with what the queue knows of them.
#pragma once

#include "controller/queue/queue.h"
#include "security/pki/authority.h"

namespace bench {

// Without an authority, it has only the runners that have been heard.
absl::StatusOr<FleetView> ViewFleet(Queue& queue, const Authority* authority, absl::Time now);

}  // namespace bench
