#pragma once

#include "proto/events.pb.h"

namespace bench {

// Whether a report can be made from the event. A runner that hostile code took over sends anything.
bool IsWellFormed(const v1::Event& event);

}  // namespace bench
