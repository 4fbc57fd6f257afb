#pragma once

#include <absl/time/time.h>

#include "base/command_line.h"

namespace bench {

// Whether the command goes to a controller that --config names. `data` and `doctor` are about this
// machine, so they never do.
bool UsesSharedController(const Arguments& arguments);

// `arguments`, with the settings of the file that --config names beneath them.
absl::StatusOr<Arguments> WithOperatorFile(Arguments arguments);

// Of --lifetime.
absl::StatusOr<absl::Duration> ReadLifetime(const Arguments& arguments);

}  // namespace bench
