#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench {

// A command with all that it starts, as its caller talks to it. None of its processes outlives
// this object. SandboxedProcess is the real one, and tests of measuring script their own.
class RunningCommand {
 public:
  struct Line {
    std::string text;      // Untrusted bytes, without the line end.
    bool is_error;         // From standard error.
    bool is_hold = false;  // No output, but word that the command is held at a mark.
  };

  virtual ~RunningCommand() = default;

  // Never blocks. What the command does not read is lost.
  virtual void WriteLine(const std::string& line) = 0;
  virtual void CloseInput() = 0;
  // Both return once the signal has been sent to every process. The usage is there if its limits
  // asked for that, unless it has ended.
  virtual std::optional<launcher::StepUsage> Pause() = 0;
  // With `holds`, it is stopped at each mark `wait` of this step, until it is released.
  virtual void Resume(bool holds) = 0;
  virtual void Release() = 0;
  // While it is paused. Its peak memory is taken anew from here.
  virtual void StartWork() = 0;

  // The next line of output, or nothing once the command has ended. After `timeout_seconds` the
  // error is DeadlineExceeded.
  virtual absl::StatusOr<std::optional<Line>> ReadLine(double timeout_seconds,
                                                       const Cancelled& cancelled) = 0;

  // After ReadLine gave nothing.
  virtual const launcher::Ending& ending() const = 0;
  // After that too. How it failed, as in "exited with status 2", or nothing if it did not.
  virtual std::string Fault() const = 0;
  // What it did wrong and got away with, worded alike, or nothing.
  virtual std::string Incident() const = 0;
};

}  // namespace bench
