// What benchctl says on standard error.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/stopwatch.h"
#include "proto/services.pb.h"

namespace bench {

void Say(std::string_view line);

// The width of the terminal at `fd`, if that is one which can redraw a line.
std::optional<size_t> TerminalColumns(int fd);

// A terminal gets one line with a bar, redrawn, and cleared at the end. A pipe gets a plain line
// for each phase, and one now and then within it. Each regression gets a line that stays, once it
// is settled.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(int64_t job) : job_(job) {}
  ProgressDisplay(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void Show(const v1::JobStatus& status);

 private:
  int64_t job_;
  Stopwatch running_;
  Stopwatch in_phase_;
  Stopwatch since_last_line_;
  std::string last_phase_;
  std::set<std::string> told_;  // Cases.
  bool had_estimate_ = false;
};

}  // namespace bench
