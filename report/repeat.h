// Commands that run a job again.
#pragma once

#include <string>

#include "proto/job.pb.h"

namespace bench {

// The flags that ask for the job's own work, each after a space. Secret variables stay masked.
std::string FlagsOfWork(const v1::JobSpec& spec);

// Of a comparison, with its pinned sides and its settings.
std::string CommandToRepeat(const v1::JobSpec& spec);

}  // namespace bench
