// Follows a project's default branch, and records where it changed (docs/history.md).
#pragma once

#include <mutex>

#include "base/stopwatch.h"
#include "controller/history/bisector.h"
#include "controller/history/watch_settings.h"

namespace bench {

class Watcher {
 public:
  enum class Kind {
    kUsual,
    kPython,  // Builds the project's Python package, and skips commits that leave it alone.
    kLarge,   // Measures the set `large` once a night, on all of the day's commits together.
  };

  Watcher(const OwnJobs& jobs, const Bisector& bisector, const WatchSettings& settings,
          std::string project, Kind kind)
      : jobs_(jobs),
        bisector_(bisector),
        settings_(settings),
        project_(std::move(project)),
        kind_(kind),
        name_(project_ + (kind == Kind::kPython ? " (Python)" : "") +
              (kind == Kind::kLarge ? " (large)" : "")) {}

  // Those besides the usual one that the project needs.
  static std::vector<Kind> OtherKindsFor(const Profile& profile, const WatchSettings& settings);

  // Refuses a project, suite or scale that the controller does not have.
  absl::Status Check() const;
  // Takes in its job if that has ended, or else submits one if the queue is empty. To be called
  // again and again.
  absl::Status Step(const Cancelled& cancelled);
  // A sentence, if its last step failed. Any thread may ask.
  std::optional<std::string> Trouble() const;

 private:
  using Watch = history_record::Watch;

  absl::Status TryStep(const Cancelled& cancelled);
  v1::Submission Comparison(const std::string& base, const std::string& candidate) const;
  // Nothing if the branch has not moved.
  absl::StatusOr<std::optional<v1::Submission>> NextCommit(Watch& watch,
                                                           const Cancelled& cancelled) const;
  // Whether this watcher has no business with the change.
  absl::StatusOr<bool> Skips(const v1::Submission& change, const v1::JobSpec& spec,
                             const Cancelled& cancelled) const;
  absl::Status SubmitNext(const Cancelled& cancelled);
  absl::Status TakeIn(const v1::Report& report, const Cancelled& cancelled);
  std::optional<Bisector::Bisection> BisectionFor(const history_record::Change& change,
                                                  const Cancelled& cancelled) const;
  // `more` is done in the same transaction.
  absl::Status Save(Watch watch, const std::function<void(Tables&)>& more = {});

  const OwnJobs& jobs_;
  const Bisector& bisector_;
  const WatchSettings& settings_;
  std::string project_;
  Kind kind_;
  std::string name_;            // Of its record.
  std::optional<Watch> watch_;  // As it is stored.
  std::optional<Stopwatch> since_poll_;
  absl::Status last_poll_;
  std::optional<absl::Time> failing_since_;
  mutable std::mutex trouble_mutex_;
  std::optional<std::string> trouble_;
};

}  // namespace bench
