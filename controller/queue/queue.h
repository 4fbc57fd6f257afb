// Who runs what. The database holds all of the state, and each transition is one transaction.
#pragma once

#include <array>
#include <mutex>

#include "controller/queue/bell.h"
#include "controller/queue/forecast.h"
#include "controller/queue/transition.h"
#include "controller/store/attempt_events.h"
#include "controller/store/store.h"
#include "security/pki/certificate.h"

namespace bench {

// Makes the report of a job that has succeeded. The queue only stores it.
using ReportMaker = std::function<v1::Report(const Job&, const v1::JobSpec&, const EventSource&)>;

struct NewJob {
  v1::JobSpec spec;
  std::string key;  // May be empty.
  bool background = false;
  std::string digest;  // Of what was asked for, which a repeat of the key must match. May be empty.
  std::string owner;
  int64_t bisection = 0;  // That asks for it, if one does.
};

struct FleetView {
  std::map<std::string, v1::RunnerStatus> runners;
  std::map<std::string, absl::Time> revocations;  // By Queue::Holder.
  size_t running = 0;
  size_t waiting = 0;
  Totals totals;
};

// Any thread may call it. Times come from the caller, and are the controller's. Every call is safe
// to repeat after an Outage.
class Queue {
 public:
  // `log` gets a line for each transition that was committed.
  Queue(Store& store, QueuePolicy policy, ReportMaker make_report, Notify log)
      : store_(store),
        policy_(policy),
        make_report_(std::move(make_report)),
        log_(std::move(log)) {}

  absl::StatusOr<v1::Receipt> Add(const NewJob& request, absl::Time now);

  // Gives the submission's job, or 0. A submission that arrives later with this key is refused.
  // Here and in the next, `how` reads on from "it was cancelled".
  absl::StatusOr<int64_t> Withdraw(const std::string& key, absl::Time now,
                                   const std::string& how = "");
  // Does nothing to a job that has ended.
  absl::Status Cancel(int64_t id, absl::Time now, const std::string& how = "");

  // Whether every runner that works on the job has sent its events since then.
  absl::StatusOr<bool> HasHeardSince(int64_t id, absl::Time since);

  absl::StatusOr<v1::RunnerOrder> Synchronize(const Identity& runner, const v1::RunnerState& state,
                                              absl::Time now);
  // To be called several times in each lease. It ends leases, and fails if the database has failed
  // any call since the last tick.
  absl::Status Tick(absl::Time now);
  // Once the agents have been stopped, through no fault of their jobs. Those go back to the queue.
  absl::Status HandBack(absl::Time now);

  absl::Status Drain(const std::string& runner, bool drained, absl::Time now);
  absl::StatusOr<bool> IsDrained(const std::string& runner);
  // Refuses the name's holders that were enrolled up to `identity.enrolled`. A runner's job goes
  // back to the queue, and jobs that only it may run fail.
  absl::Status Revoke(const Identity& identity, absl::Time now);
  absl::Status CheckNotRevoked(const Identity& identity);
  static std::string Holder(Role role, const std::string& name) {
    return RoleName(role) + " " + name;
  }

  // An unknown id is bad input.
  absl::StatusOr<Job> Find(int64_t id);
  absl::StatusOr<v1::JobStatus> Status(int64_t id, absl::Time now);
  absl::StatusOr<v1::QueueListing> List(absl::Time now, size_t most_waiting = kListedWaitingJobs);
  absl::StatusOr<bool> IsIdle(absl::Time now);
  // With the runners that have been heard, and those of `names`.
  absl::StatusOr<FleetView> Fleet(const std::vector<std::string>& names, absl::Time now);

  // After the tables were changed behind its back.
  void Reload();

  // Rings when an idle runner may find a job.
  Bell& work_bell() { return work_bell_; }
  // Rings when the job changes, and sometimes when another does.
  Bell& BellOf(int64_t job) { return job_bells_[static_cast<uint64_t>(job) % job_bells_.size()]; }
  void RingAll();

 private:
  // An error from `work` must come before its first change.
  absl::Status Apply(absl::Time now, const std::function<absl::Status(Transition&)>& work,
                     const std::optional<v1::Report>& verdicts = {});
  // Holds no lock while it computes.
  absl::StatusOr<v1::Report> DeriveVerdicts(Job job);
  void Publish(const Effects& effects);

  Store& store_;
  QueuePolicy policy_;
  ReportMaker make_report_;
  Notify log_;
  Bell work_bell_;
  std::array<Bell, 128> job_bells_;

  std::mutex mutex_;
  std::optional<Board> board_;
  std::optional<absl::Time> last_tick_;
  absl::Status failure_since_tick_;
  Totals totals_;
};

}  // namespace bench
