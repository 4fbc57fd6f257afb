// From --config to a session with a controller.
#pragma once

#include "client/session.h"
#include "flags/command_line.h"

namespace bench {

// With the controller that --config names, or else the embedded one. It reports on standard error.
absl::StatusOr<Session> OpenSession(const Arguments& arguments);

// Whether the command goes to a controller that --config names. `data` and `doctor` are about this
// machine, so they never do.
bool UsesSharedController(const Arguments& arguments);

// `arguments`, with the settings of the file that --config names beneath them.
absl::StatusOr<Arguments> WithOperatorFile(Arguments arguments);

}  // namespace bench
