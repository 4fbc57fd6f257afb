// How perf is run. It records from outside the sandbox, so code under test needs no right to.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "base/status.h"

namespace bench {

struct Sampling {
  bool of_page_faults = false;  // Or else of CPU time.
  int64_t period = 1'000'000;   // Faults, or nanoseconds, from one sample to the next.
};

// The words that record the command after them into `file`. They read no settings file, and look
// into no program that the command runs.
std::vector<std::string> PerfRecord(const Sampling& sampling, const fs::path& file);

// Whether this user can sample here. The error gives the mend.
absl::Status CheckSampling();

}  // namespace bench
