#pragma once

#include "proto/events.pb.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench {

// Turns what the steps of one process have used into their metrics (analysis/usage.h).
class StepCounters {
 public:
  // A harness's own metric of the same name stays, since it knows better.
  void Add(const launcher::StepUsage& step, v1::Sample& sample);
  // Both sides may warm up at once, and each would take the other for a busy machine ever after.
  void EndWarmUp() { contention_ = {}; }

 private:
  int64_t CpuNanoseconds(const launcher::Usage& timed);
  int64_t NanosecondsLostToOthers(const launcher::StepUsage& step, const v1::Sample& sample);
  double CpusOfOthers(const launcher::StepUsage& step, double cpu_nanoseconds);

  int steps_ = 0;
  int64_t coarse_nanoseconds_ = 0;  // Of all steps but the first, which may include the start.
  // Summed over the steps, since a short one may get no look.
  struct {
    int steps = 0;
    double looks = 0;
    double ready_threads = 0;
    double wall_nanoseconds = 0;
    double others_nanoseconds = 0;
  } contention_;
};

}  // namespace bench
