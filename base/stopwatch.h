#pragma once

#include <chrono>

namespace bench {

// Measures on the monotonic clock, so a corrected wall clock changes no duration.
class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace bench
