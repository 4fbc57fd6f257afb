#pragma once

#include <memory>

#include "agent/job_context.h"
#include "agent/measure/handed_results.h"
#include "agent/measure/step_counters.h"
#include "agent/store/proxy.h"
#include "security/sandbox/script.h"

namespace bench {

// How one side's harness has answered the timed steps of one case so far.
struct PastAnswers {
  std::optional<Reading::Kind> kind;
  double longest_seconds = 0;
};

// One `run CASE` of a harness. When the case crashes, hangs, talks nonsense or is unsupported,
// that goes to `trial()`, and all later calls do nothing. An error is the whole job's.
class HarnessProcess {
 public:
  HarnessProcess(const JobContext& job, std::string log_source, TemporaryFolder scratch,
                 std::unique_ptr<StoreProxy> proxy, std::unique_ptr<RunningCommand> process,
                 PastAnswers& past_answers);

  const v1::Trial& trial() const { return trial_; }
  bool works() const { return trial_.result() == v1::Trial::WORKED; }
  HandedResults& results() { return results_; }
  // Not after a check whose answer only the end of the process could confirm.
  bool takes_requests() const { return works() && !is_input_closed_; }
  // If it was stopped for its memory: the most that it had.
  std::optional<int64_t> peak_at_cap() const { return peak_at_cap_; }

  // The process runs only until it has answered, and is then stopped until the next request.
  // With `holds`, it is also stopped at each mark `wait`, until the next call.
  void Send(HarnessRequest request, bool holds = false);
  absl::Status RunToHold();
  // Lets it go on without waiting for it.
  void Release();
  absl::StatusOr<Answer> Receive();
  // From here on, its peak memory is that of the work alone.
  void EndWarmUp();
  // Lets the process end by itself. Both sides of a pair can do that at once.
  void EndInput();
  // After EndInput. Returns the peak memory in bytes.
  absl::StatusOr<int64_t> AwaitExit();

 private:
  // Reads up to a hold, an answer to `request` or, without one, to the end of the process.
  absl::StatusOr<std::optional<Answer>> Read(std::optional<HarnessRequest> request);
  // Gives whether that has ended the process's part in the case.
  bool NoteIfUnsupported(const Answer& answer);
  // Whether to take it at once. Otherwise a plain answer may yet follow, and show it to be log
  // text.
  bool IsBeyondDoubt(const Reading& reading) const;
  // Once the output has ended: how the process failed, or nothing.
  std::string NoteEnding();
  absl::Status Fail(const std::string& what);

  const JobContext& job_;
  std::string log_source_;
  TemporaryFolder scratch_;            // Declared first, so that it outlives the process.
  std::unique_ptr<StoreProxy> proxy_;  // Null without an object store.
  std::unique_ptr<RunningCommand> process_;
  PastAnswers& past_answers_;
  StepCounters counters_;
  HarnessRequest request_ = HarnessRequest::kTime;
  Stopwatch since_request_;
  bool is_held_ = false;
  bool is_input_closed_ = false;
  HandedResults results_;
  std::optional<int64_t> peak_at_cap_;
  OutputTail tail_{12, !job_.settings().no_sandbox()};
  v1::Trial trial_;
};

// Starts a fresh process of one side for the named case. The two of a pair get the same seed.
using StartCase = std::function<absl::StatusOr<std::unique_ptr<HarnessProcess>>(
    const std::string& case_name, uint32_t pair_seed)>;

}  // namespace bench
