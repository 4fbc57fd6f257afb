#pragma once

#include "proto/report.pb.h"

namespace bench {

inline bool IsOpen(v1::JobState state) { return state == v1::QUEUED || state == v1::RUNNING; }

}  // namespace bench
