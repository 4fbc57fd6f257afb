// The commands in comments (docs/comparing.md).
#pragma once

#include <vector>

#include "base/status.h"

namespace bench::github {

struct Command {
  enum class Verb { kRun, kShowQueue, kCancel };

  // A line that is no command is bad input. A word of `suites` is never taken for a commit.
  static absl::StatusOr<Command> Parse(const std::string& line,
                                       const std::vector<std::string>& suites);
  // The same, typed with another commit.
  std::string LineFor(const std::string& other_commit) const;

  Verb verb = Verb::kRun;
  // Empty where none is given. All but the globs are in lower case.
  std::string suite;
  std::string commit;
  std::string scale;
  std::string latency;
  double latency_seconds = 0;
  std::vector<std::string> cases;
};

// The first line that has text: printable, with plain spaces, and cut if it is too long to parse.
std::string FirstLine(std::string_view comment);

// Whether the line is a command or a near miss, and not talk about benchmarks.
bool IsMeantForUs(const std::string& line);

// In Markdown.
std::string Usage(const std::vector<std::string>& suites);

}  // namespace bench::github
