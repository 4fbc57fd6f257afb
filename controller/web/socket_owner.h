#pragma once

#include <sys/types.h>

#include <optional>

namespace bench {

// The user who holds the other end of a TCP connection. Nothing if that is not on this machine, or
// has been closed.
std::optional<uid_t> UserAtOtherEnd(int connection);

}  // namespace bench
