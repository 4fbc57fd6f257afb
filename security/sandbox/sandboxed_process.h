#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "security/sandbox/launcher_protocol.h"
#include "security/sandbox/sandbox.h"
#include "security/sandbox/secret_mask.h"

namespace bench {

// A running command, with all that it starts. None of its processes outlives this object, or the
// program that made it.
class SandboxedProcess {
 public:
  // A longer line comes in pieces.
  static constexpr size_t kMaxLineBytes = 65536;

  struct Line {
    std::string text;  // Untrusted bytes, without the line end.
    bool is_error;     // From standard error.
  };

  static absl::StatusOr<std::unique_ptr<SandboxedProcess>> Start(
      const Sandbox& sandbox, const std::string& script, const std::vector<std::string>& arguments);
  ~SandboxedProcess();

  // Never blocks. What the command does not read is lost.
  void WriteLine(const std::string& line);
  void CloseInput() { input_.Close(); }
  // Both return once the signal has been sent to every process.
  void Pause() { Request(launcher::kPause); }
  void Resume() { Request(launcher::kResume); }

  // The next line of output, or nothing once the command has ended. After `timeout_seconds` the
  // error is DeadlineExceeded.
  absl::StatusOr<std::optional<Line>> ReadLine(double timeout_seconds, const Cancelled& cancelled);

  // After ReadLine gave nothing. The peak is that of the largest single process.
  const launcher::Ending& ending() const { return ending_.value(); }
  // After that too. How it failed, as in "exited with status 2", or nothing if it did not.
  std::string Fault() const;
  // What it did wrong and got away with, worded alike, or nothing.
  std::string Incident() const;

 private:
  struct Stream {
    UniqueFd pipe;
    std::string partial_line;
  };

  explicit SandboxedProcess(Child child) : child_(std::move(child)) {}
  void Request(char request);
  void ReadControl();
  void ReadStream(Stream& stream, bool is_error);

  Child child_;
  Limits limits_;
  UniqueFd control_;
  UniqueFd input_;
  Stream output_;
  Stream errors_;
  SecretMask secrets_;
  std::string buffer_;
  std::deque<Line> lines_;
  std::string last_error_;
  std::optional<launcher::Ending> ending_;
};

}  // namespace bench
