#pragma once

#include "base/status.h"
#include "proto/job.pb.h"

namespace bench {

// Runs the user's Python at `path`, to ask where it really is. Bad input if it can't serve.
absl::StatusOr<v1::Interpreter> PinInterpreter(const std::string& path, const Cancelled& cancelled);

}  // namespace bench
