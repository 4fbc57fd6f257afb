#pragma once

#include "controller/settings.h"

namespace bench {

// Serves runners and operators over TCP, until a stop signal. Running jobs outlast it.
absl::Status RunSharedController(const ControllerSettings& settings);

}  // namespace bench
