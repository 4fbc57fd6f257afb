// Between SandboxedProcess and bench-launcher, over a socket that keeps message boundaries.
#pragma once

#include <cstdint>

namespace bench::launcher {

inline constexpr int kControlFd = 3;

// One byte each, which the launcher echoes when it is done. The end of input kills the command.
inline constexpr char kPause = 'p';
inline constexpr char kResume = 'r';

// The last message, sent when every process is gone.
struct Ending {
  int64_t wait_status;
  int64_t peak_bytes;
};

}  // namespace bench::launcher
