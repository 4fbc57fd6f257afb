#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "security/sandbox/running_command.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// None of its processes outlives the program that made it.
class SandboxedProcess final : public RunningCommand {
 public:
  // A longer line comes in pieces.
  static constexpr size_t kMaxLineBytes = 65536;

  static absl::StatusOr<std::unique_ptr<SandboxedProcess>> Start(
      const Sandbox& sandbox, const std::string& script, const std::vector<std::string>& arguments);
  ~SandboxedProcess() override;

  void WriteLine(const std::string& line) override;
  void CloseInput() override { input_.Close(); }
  std::optional<launcher::StepUsage> Pause() override;
  void Resume(bool holds) override {
    Request(holds ? launcher::kResumeWithHolds : launcher::kResume);
  }
  void Release() override { Request(launcher::kRelease); }
  void StartWork() override { Request(launcher::kStartWork); }
  absl::StatusOr<std::optional<Line>> ReadLine(double timeout_seconds,
                                               const Cancelled& cancelled) override;
  const launcher::Ending& ending() const override { return ending_.value(); }
  std::string Fault() const override;
  std::string Incident() const override;

 private:
  struct Stream {
    UniqueFd pipe;
    std::string partial_line;
  };

  explicit SandboxedProcess(Child child) : child_(std::move(child)) {}
  void Request(char request);
  // Gives false for word of a hold, which answers no request.
  bool ReadControl();
  void ReadStream(Stream& stream, bool is_error);

  Child child_;
  Limits limits_;
  UniqueFd control_;
  UniqueFd input_;
  Stream output_;
  Stream errors_;
  std::string buffer_;
  std::deque<Line> lines_;
  std::string last_error_;
  std::optional<launcher::Ending> ending_;
  std::optional<launcher::StepUsage> usage_;
};

}  // namespace bench
