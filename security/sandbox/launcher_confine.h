#pragma once

#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

// Sets what the kernel enforces by itself, on the launcher's child and all that it starts. After a
// failure, errno says why.
bool Confine(const Limits& limits);

}  // namespace bench::launcher
