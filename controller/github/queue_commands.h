#pragma once

#include "controller/github/context.h"

namespace bench::github {

// Carries out `cancel benchmark` or `show benchmark queue`.
absl::Status RunQueueCommand(const Context& context, const QueueCommand& asked);

}  // namespace bench::github
