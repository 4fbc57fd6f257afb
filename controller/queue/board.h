#pragma once

#include <map>
#include <set>

#include "controller/store/tables.h"

namespace bench {

// What a runner said last. Each message renews it, so it is never stored.
struct Presence {
  absl::Time heard;
  std::string problem;
  double clock_skew_seconds = 0;
  std::string machine_type;
};

// How far an attempt has come, by its runner's word.
struct Headway {
  v1::Progress progress;
  std::vector<v1::CaseReport> settled;
};

// The open jobs and the fleet, in memory and indexed, so that no call's cost grows with the queue.
// It mirrors the database, and is loaded again whenever the two may differ.
class Board {
 public:
  static Board Load(Tables& tables);

  // Adds, replaces or, if it has ended, removes the job.
  void Put(const Job& job);
  // These give null where there is none. Put invalidates the pointers.
  const Job* Find(int64_t id) const;
  const Job* JobOf(const std::string& runner) const;
  const Job* WaitingTwin(const std::string& digest) const;
  const Job* NextFor(const std::string& runner, const Presence& own) const;

  std::vector<const Job*> Running() const;
  // People's jobs first, then by age.
  std::vector<const Job*> FirstWaiting(size_t most) const;
  std::vector<int64_t> WaitingOnlyFor(const std::string& runner) const;
  size_t running_count() const { return running_.size(); }
  size_t waiting_count() const { return waiting_.size(); }

  std::vector<Job> lost;  // Open jobs whose state is damaged. They are on no other list.
  std::map<std::string, Runner> runners;
  std::map<std::string, absl::Time> revocations;
  std::map<std::string, absl::Duration> durations;  // By workload, and under "" of any job.

  // Not stored. So after a restart or an outage, in which no runner could be heard, leases start
  // anew.
  std::map<std::string, Presence> presence;
  std::map<std::string, absl::Time> lease_starts;     // By runner.
  std::map<int64_t, std::map<int, Headway>> headway;  // By open job, and then by attempt.

 private:
  using Place = std::pair<bool, int64_t>;

  std::map<int64_t, Job> open_;
  std::set<int64_t> running_;
  std::map<std::string, int64_t> by_runner_;
  std::set<Place> waiting_;
  // By the runner or the type of machine that it must have, if any.
  std::set<std::pair<std::string, Place>> by_need_;
  std::set<std::pair<std::string, int64_t>> by_digest_;
};

}  // namespace bench
