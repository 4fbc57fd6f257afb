#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/growth.h"

namespace bench {

// Which Python functions one thread was in, from the untrusted file that hook_python.cc wrote.
//
// A line stands for the time up to its own. It has that time and the number of frames that stay
// from the line before. After tabs come a name and a file for each other frame, and last, if the
// thread was in a native function, that one's name.
class PythonTimeline {
 public:
  struct Moment {
    std::vector<std::pair<std::string_view, std::string_view>> frames;  // The outermost first.
    std::string_view native_function;
  };

  explicit PythonTimeline(std::string text) : text_(std::move(text)) {}
  PythonTimeline(const PythonTimeline&) = delete;

  // Times must not fall from one call to the next. After the last line, that one holds.
  const Moment& At(int64_t nanoseconds);

 private:
  std::string text_;
  std::string_view rest_ = text_;
  int64_t until_ = 0;
  Moment moment_;
};

}  // namespace bench
