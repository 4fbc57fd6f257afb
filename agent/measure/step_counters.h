#pragma once

#include "proto/events.pb.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench {

// TakenTurns what the steps of one process have used into their metrics (analysis/usage.h).
class StepCounters {
 public:
  // A harness's own metric of the same name stays, since it knows better.
  void Add(const launcher::StepUsage& step, v1::Sample& sample);

 private:
  int64_t CpuNanoseconds(const launcher::Usage& timed);

  int steps_ = 0;
  int64_t coarse_nanoseconds_ = 0;  // Of all steps but the first, which may include the start.
};

}  // namespace bench
