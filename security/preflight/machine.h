#pragma once

#include "proto/events.pb.h"

namespace bench {

// What this machine is, and how it was set up. The facts are those of a result file's context
// (docs/migrating.md); the ones that cannot be found are left out.
v1::Machine DescribeMachine();

// Equal for machines whose timings are alike.
std::string MachineType(const v1::Machine& machine);

}  // namespace bench
