// A harness whose processes are scripted, and a job that measures two of them without a sandbox.
#pragma once

#include <deque>

#include "agent/measure/measurement.h"
#include "analysis/attempt_record.h"
#include "tests/check.h"

namespace bench {

struct ScriptedStep {
  int process;  // Both count from 0, on each side.
  int number;
  bool is_check;
};
// Gives the lines that the harness prints. None means that it crashes.
using HarnessScript = std::function<std::vector<std::string>(const ScriptedStep&)>;

inline std::vector<std::string> AnswerTo(const ScriptedStep& step, double ms,
                                         const std::string& hash = "rows") {
  return {step.is_check ? fmt::format(R"({{"result_hash": "{}"}})", hash)
                        : fmt::format(R"({{"elapsed_ms": {}}})", ms)};
}

// What the two sides of a job did.
struct ScriptedMachine {
  int running = 0;
  int most_untimed = 0;  // In their first step, or in a check.
  int most_timed = 0;
  launcher::Usage usage_of_warm_up;
  launcher::Usage usage_of_step;
};

class ScriptedCommand final : public RunningCommand {
 public:
  ScriptedCommand(HarnessScript script, int process, ScriptedMachine& machine)
      : script_(std::move(script)), process_(process), machine_(machine) {}

  void WriteLine(const std::string& line) override {
    int& most = steps_ == 0 || line == "check" ? machine_.most_untimed : machine_.most_timed;
    most = std::max(most, ++machine_.running);
    if (line == "check") ending_.peak_bytes *= 10;
    const std::vector<std::string> lines = script_({process_, steps_++, line == "check"});
    output_.insert(output_.end(), lines.begin(), lines.end());
    has_crashed_ = lines.empty();
    if (has_crashed_) --machine_.running;
  }
  void CloseInput() override { is_closed_ = true; }
  std::optional<launcher::StepUsage> Pause() override {
    --machine_.running;
    return launcher::StepUsage{
        .timed = steps_ == 1 ? machine_.usage_of_warm_up : machine_.usage_of_step,
        .cpus = 2,
        .machine_cpus = 2,
        .peak_bytes = ending_.peak_bytes};
  }
  void Resume(bool /*holds*/) override {}
  void Release() override {}
  void StartWork() override {}

  absl::StatusOr<std::optional<Line>> ReadLine(double /*timeout_seconds*/,
                                               const Cancelled& /*cancelled*/) override {
    if (output_.empty() && (has_crashed_ || is_closed_)) return std::nullopt;
    if (output_.empty()) return absl::DeadlineExceededError("timed out");
    Line line{std::move(output_.front()), false};
    output_.pop_front();
    return line;
  }
  const launcher::Ending& ending() const override { return ending_; }
  std::string Fault() const override { return has_crashed_ ? "was killed by SIGABRT" : ""; }
  std::string Incident() const override { return ""; }

 private:
  HarnessScript script_;
  int process_;
  ScriptedMachine& machine_;
  int steps_ = 0;
  std::deque<std::string> output_;
  bool has_crashed_ = false;
  bool is_closed_ = false;
  launcher::Ending ending_{.peak_bytes = 2'000'000};
};

struct ScriptedJob {
  StartCase Starter(const JobContext& job, const HarnessScript& script, int& processes) {
    return [&, script, past_answers = std::make_shared<PastAnswers>()](const std::string& name,
                                                                       uint32_t) {
      return std::make_unique<HarnessProcess>(
          job, name, Must(TemporaryFolder::Create(fs::temp_directory_path())), nullptr,
          std::make_unique<ScriptedCommand>(script, processes++, machine), *past_answers);
    };
  }

  // Of one case. A script may claim up to 20 ms, which the check against the wall clock allows.
  v1::CaseReport Compare(const HarnessScript& base, const HarnessScript& candidate) {
    Journal journal;
    const JobContext job{spec, journal, [] { return false; }};
    journal.Record([&](v1::Event& event) {
      *event.mutable_selection()->add_cases() = listed;
      event.mutable_selection()->set_rule(kNewestRule);
    });
    Must(MeasureBothSides(job, Starter(job, base, base_processes),
                          Starter(job, candidate, candidate_processes), {listed}, {trials}));

    v1::Report report;
    report.set_state(v1::SUCCEEDED);
    *report.mutable_spec() = spec;
    AttemptRecord record(report);
    for (bool has_more = true; has_more;) {
      v1::RunnerState state;
      journal.AddTo(state);
      for (const v1::Event& event : state.events()) record.Add(event);
      has_more = journal.Acknowledge(state.events().rbegin()->sequence());
    }
    record.AddCases();
    return report.cases(0);
  }

  v1::JobSpec spec = FromText<v1::JobSpec>(
      "candidate {} settings { noise_threshold: 0.05 max_pairs: 40 budget_seconds: 1e6 warmup: 1 "
      "iterations: 5 answer_timeout_seconds: 60 }");
  v1::Case listed = FromText<v1::Case>("name: 'case'");
  v1::CaseTrials trials = FromText<v1::CaseTrials>("case_name: 'case' base {} candidate {}");
  ScriptedMachine machine;
  int base_processes = 0;
  int candidate_processes = 0;
};

}  // namespace bench
