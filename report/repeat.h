// Commands that run a job again.
#pragma once

#include <string>

#include "proto/job.pb.h"

namespace bench {

// Those that say what was measured and where it comes from, each after a space.
std::string FlagsOfJob(const v1::JobSpec& spec);

// Of a comparison, with its pinned sides and its settings.
std::string CommandToRepeat(const v1::JobSpec& spec);

}  // namespace bench
