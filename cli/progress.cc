#include "cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "base/folders.h"
#include "base/text.h"
#include "report/document.h"
#include "report/phrases.h"
#include "report/queue_report.h"

namespace bench {
namespace {

constexpr double kSecondsBetweenLines = 15;
constexpr size_t kNarrowestTerminal = 40;
constexpr const char* kClearLine = "\r\x1b[K";

std::string Clock(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

// Where the share that is done is unknown, as in a first build, a mark moves along it.
std::string Bar(const v1::Progress& progress, double seconds_in_phase) {
  constexpr size_t kWidth = 12;
  double share = -1;
  if (progress.has_seconds_left() && progress.seconds_left() > 0) {
    share = seconds_in_phase / (seconds_in_phase + progress.seconds_left());
  } else if (progress.cases() > 0 && progress.phase() == "measuring") {
    share = std::clamp(1.0 * progress.cases_done() / progress.cases(), 0.0, 1.0);
  }
  std::string bar(share < 0 ? 0 : static_cast<size_t>(share * kWidth), '#');
  bar.resize(kWidth, '-');
  if (share < 0) bar[static_cast<size_t>(seconds_in_phase) % kWidth] = '>';
  return "[" + bar + "] ";
}

}  // namespace

void Say(std::string_view line) {
  std::cerr << (TerminalColumns(STDERR_FILENO) ? kClearLine : "") + Printable(line) + "\n";
}

std::optional<size_t> TerminalColumns(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || Variable("TERM") == "dumb") return std::nullopt;
  return size.ws_col == 0 ? 80 : std::max<size_t>(size.ws_col, kNarrowestTerminal);
}

ProgressDisplay::~ProgressDisplay() {
  if (TerminalColumns(STDERR_FILENO)) std::cerr << kClearLine;
}

void ProgressDisplay::Show(const v1::JobStatus& status) {
  for (const v1::CaseReport& judged : status.settled()) {
    if (!judged.regression() || !told_.insert(judged.name()).second) continue;
    Say(fmt::format("Job {} [{}] regression: {} {}", job_, Clock(std::floor(running_.Seconds())),
                    PrintableLine(judged.name()), WithoutMarks(DescribeRegression(judged))));
  }
  const v1::Progress& progress = status.progress();
  std::string phase = Phase(status);
  if (status.place() > 1) phase += fmt::format(" in place {}", status.place());
  if (status.runners() > 1) phase += fmt::format(", on {} runners", status.runners());
  if (status.attempt() > 1 && status.state() == v1::RUNNING)
    phase += fmt::format(", attempt {}", status.attempt());
  // An agent that has just been started needs a moment.
  if (!status.obstacle().empty() && running_.Seconds() >= 1) phase += ", but " + status.obstacle();
  std::string line =
      fmt::format("Job {} [{}] {}", job_, Clock(std::floor(running_.Seconds())), phase);
  if (progress.has_seconds_left())
    line += fmt::format(", about {} left", Clock(progress.seconds_left()));
  if (status.seconds_to_start() >= 1)
    line += fmt::format(", starts in about {}", Clock(status.seconds_to_start()));
  if (!progress.detail().empty()) line += ": " + progress.detail();
  line = PrintableLine(line);

  if (const auto columns = TerminalColumns(STDERR_FILENO)) {
    if (phase != last_phase_) in_phase_ = {};
    if (status.state() == v1::RUNNING) line.insert(0, Bar(progress, in_phase_.Seconds()));
    std::cerr << kClearLine + Shorten(line, *columns - 1, /*tail=*/0);
  } else if (phase != last_phase_ || (progress.has_seconds_left() && !had_estimate_) ||
             since_last_line_.Seconds() >= kSecondsBetweenLines) {
    Say(line);
    since_last_line_ = {};
  }
  had_estimate_ = progress.has_seconds_left() || (had_estimate_ && phase == last_phase_);
  last_phase_ = phase;
}

}  // namespace bench
