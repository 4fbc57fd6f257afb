#pragma once

#include "proto/report.pb.h"

namespace bench {

// Whether a report can be made from the event. A runner that hostile code took over sends anything.
bool IsWellFormed(const v1::Event& event);

// The same, for a case that a runner calls settled.
bool IsFitToShow(const v1::CaseReport& judged);

}  // namespace bench
