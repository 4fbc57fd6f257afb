#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "base/status.h"
#include "base/stopwatch.h"
#include "proto/services.pb.h"
#include "proto/transcript.h"
#include "security/sandbox/secret_mask.h"

namespace bench {

// What one attempt has to tell the controller, kept until the controller has stored it. The job's
// thread writes, and the link's thread reads. All that is meant for people is masked here, on its
// way out of the agent, and so after the harness protocol has been read.
class Journal {
 public:
  static constexpr size_t kMaxLogBytes = size_t{8} << 20;
  static constexpr size_t kMaxEventBytes = size_t{12} << 20;
  static constexpr size_t kMaxIncidents = 20;

  explicit Journal(int64_t job = 0, const v1::JobSpec& spec = {});

  void Hide(const std::string& secret);
  // A case's name stays whole, even where a secret is part of it.
  void Spare(const std::vector<v1::Case>& cases);

  // `fill` sets the event's body. One above kMaxEventBytes ends the attempt instead.
  void Record(const std::function<void(v1::Event&)>& fill);
  // An event of an earlier job, with its time, and masked as it was.
  void Copy(const v1::Event& earlier);
  // The last event, with the signature that `sign` makes for the holder of `certificate`.
  void End(const v1::Ending& ending, int attempt, const std::string& certificate,
           const std::function<absl::StatusOr<std::string>(const std::string&)>& sign);
  // For the report: what code under test did wrong, as "the build of main ...". Repeats are
  // dropped.
  void NoteIncident(const std::string& what);
  // `line` may be any bytes. Past kMaxLogBytes, the log says so and takes no more.
  void Log(std::string_view source, std::string_view line);
  // `seconds_left` counts down from now, and is dropped once it has run out.
  void SetProgress(std::string_view phase, std::string_view detail,
                   std::optional<double> seconds_left = std::nullopt);
  // The same, for a phase in which the job waits for something else than its own work.
  void SetWaiting(std::string_view phase, std::string_view detail);
  // Of the whole job.
  void SetCaseCount(size_t cases);
  // For those who wait. The controller derives the report's verdicts itself.
  // A case that has regressed is told at once, and again when its other measures are done.
  void NoteSettled(v1::CaseReport judged, bool is_done = true);

  // Adds the progress, and as many of the unacknowledged events as fit a message. A case is told as
  // settled only with the events that settle it, so that a cancelled job's report has it too.
  void AddTo(v1::RunnerState& state);
  // Returns whether events are left.
  bool Acknowledge(int64_t sequence);

 private:
  v1::Event& Append();
  void FlushLog();
  void Seal(v1::Event& event);
  std::string Masked(std::string_view text) const;
  void MaskWithin(google::protobuf::Message& message) const;
  void SetPhase(std::string_view phase, std::string_view detail, double seconds_left,
                bool is_waiting);
  void AddIncident(const std::string& what);

  std::mutex mutex_;
  Stopwatch age_;
  Transcript transcript_;
  SecretMask mask_;
  std::set<std::string> incidents_;
  std::deque<v1::Event> events_;
  int64_t last_sequence_ = 0;
  v1::Progress progress_;
  std::deque<v1::CaseReport> settled_;  // The regressions first.
  int cases_done_ = 0;
  std::deque<v1::CaseReport> told_settled_;  // As of the last event that was sent.
  bool has_untold_settled_ = false;
  double expected_end_ = 0;  // Of the phase, by `age_`.
  std::string pending_log_;
  size_t log_bytes_ = 0;
};

}  // namespace bench
