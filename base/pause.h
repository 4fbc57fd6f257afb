#pragma once

#include <thread>

#include "base/status.h"
#include "base/stopwatch.h"

namespace bench {

// Sleeps before another try.
inline absl::Status Pause(double seconds, const Cancelled& cancelled) {
  for (const Stopwatch waited; waited.Seconds() < seconds;) {
    if (cancelled && cancelled()) return Interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  return absl::OkStatus();
}

}  // namespace bench
