#pragma once

#include <optional>

namespace bench::launcher {

// One end of the command's timed part, or a place where it may be held (docs/projects.md).
struct Mark {
  enum class Kind { kStart, kStop, kWait, kUnknown };

  Kind kind;
  double calls = 1;  // Of a stop: how often the part did the work that the step's time stands for.
};

// Our end of the command's kMarksFd. The command waits until its mark has been answered, so
// whatever is measured between two marks covers the same work as its time.
class Marks {
 public:
  explicit Marks(int fd) : fd_(fd) {}

  // Negative if there is none, or the command has closed it.
  int fd() const { return fd_; }
  // When that is readable.
  std::optional<Mark> Take();
  void Answer() const;

 private:
  int fd_;
};

}  // namespace bench::launcher
