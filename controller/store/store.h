// The controller's database.
#pragma once

#include <absl/time/time.h>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/files.h"
#include "proto/report.pb.h"

namespace soci {
class session;
}

namespace bench {

struct Job {
  int64_t id = 0;
  v1::JobState state = v1::QUEUED;
  v1::JobSpec spec;
  absl::Time submitted;
  // Of the latest attempt, which is number 0 until one has started.
  int attempt = 0;
  std::string runner;
  std::string session;
  absl::Time lease_ends;
  int64_t last_sequence = 0;

  bool has_ended() const { return state != v1::QUEUED && state != v1::RUNNING; }
};

// The tables, within one transaction. These calls throw, and Store::Transact catches.
class Tables {
 public:
  enum class Events { kLog, kResults };

  explicit Tables(soci::session& sql) : sql_(sql) {}

  // Sets the job's id, to one that was never used.
  void AddJob(Job& job);
  // Saves all but the spec and the time of submission, which never change.
  void UpdateJob(const Job& job);
  std::optional<Job> FindJob(int64_t id);
  // Oldest first.
  std::vector<Job> JobsIn(v1::JobState state, int limit);

  void AddEvent(const Job& job, const v1::Event& event);
  // In order.
  void ForEachEvent(int64_t job, int attempt, Events kind,
                    const std::function<void(v1::Event&)>& visit);

  void AddReport(const v1::Report& report);
  std::optional<v1::Report> FindReport(int64_t job);

  void AddRelease(const std::string& name, const std::string& digest);
  std::optional<std::string> FindRelease(const std::string& name);

 private:
  soci::session& sql_;
};

class Store {
 public:
  // Creates or migrates a SQLite database.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const fs::path& file);
  ~Store();

  // Runs `work` as one transaction, which is on disk on return, or else has left no trace.
  // Any thread may call it.
  absl::Status Transact(const std::function<absl::Status(Tables&)>& work);

 private:
  explicit Store(std::unique_ptr<soci::session> sql);

  std::mutex mutex_;
  std::unique_ptr<soci::session> sql_;
};

}  // namespace bench
