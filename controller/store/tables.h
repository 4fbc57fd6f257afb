#pragma once

#include <absl/time/time.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include "base/status.h"
#include "proto/message_json.h"
#include "proto/services.pb.h"

namespace soci {
class session;
}

namespace bench {

// All that the queue needs of a job. Its spec is kept apart.
struct Job {
  // These never change.
  int64_t id = 0;
  std::string project;
  std::string base_ref;
  std::string candidate_ref;
  std::string digest;    // Equal for identical jobs.
  std::string workload;  // Equal for jobs that take about as long.
  std::string wanted_runner;
  absl::Time submitted;

  v1::JobState state = v1::QUEUED;
  bool background = false;
  int submissions = 1;  // That have not been withdrawn.

  // Of the latest attempt, which is number 0 until one has started.
  int attempt = 0;
  std::string runner;
  absl::Time started;
  int64_t last_sequence = 0;
  int64_t log_bytes = 0;
  int64_t result_bytes = 0;

  bool has_ended() const { return state != v1::QUEUED && state != v1::RUNNING; }
};

struct Runner {
  std::string session;  // Of the agent that holds its name.
  bool drained = false;
};

struct SubmissionRecord {
  int64_t job = 0;  // 0 if it was withdrawn before it came.
  bool withdrawn = false;
  std::string digest;  // Of what was submitted. Empty if unknown.
};

struct StoredEvent {
  int attempt;
  v1::Event event;
};

// The tables, within one transaction. These calls throw, and Store::Transact catches.
class Tables {
 public:
  enum class Events { kLog, kResults };

  explicit Tables(std::function<soci::session&()> session) : session_(std::move(session)) {}

  // Throws if the database is away.
  void Ping();

  // One that was never used.
  int64_t NewJobId();
  // Sets the job's id.
  void AddJob(Job& job, const v1::JobSpec& spec);
  void UpdateJob(const Job& job);
  std::optional<Job> FindJob(int64_t id);
  // Those that wait or run.
  std::vector<Job> OpenJobs();
  v1::JobSpec Spec(int64_t job);

  void PutSubmission(const std::string& key, const SubmissionRecord& record);
  std::optional<SubmissionRecord> FindSubmission(const std::string& key);

  // To the job's latest attempt.
  void AddEvents(const Job& job, const std::vector<const v1::Event*>& events);
  // The next few, in order, through all attempts. None once there are no more.
  std::vector<StoredEvent> EventsAfter(int64_t job, Events kind, int attempt, int64_t sequence);

  // What a job's readers should know besides its report. An empty text removes the subject's.
  void PutNotice(int64_t job, const std::string& subject, const std::string& text);
  std::vector<std::string> Notices(int64_t job);

  void AddReport(const v1::Report& report);
  std::optional<v1::Report> FindReport(int64_t job);

  void PutRunner(const std::string& name, const Runner& runner);
  std::map<std::string, Runner> Runners();
  void PutRevocation(const std::string& holder, absl::Time through);
  std::map<std::string, absl::Time> Revocations();
  void PutDuration(const std::string& workload, absl::Duration duration);
  std::map<std::string, absl::Duration> Durations();

  void AddRelease(const std::string& name, const std::string& digest);
  std::optional<std::string> FindRelease(const std::string& name);

 private:
  friend class ArchiveTables;
  friend class DatabaseCopy;
  friend class GithubRecords;
  friend class HistoryTables;

  soci::session& Sql() { return session_(); }
  std::function<soci::session&()> session_;
};

// To throw, as in Damaged("an unknown state").
std::runtime_error Damaged(const std::string& what);

// Throws if the JSON is damaged.
template <typename Stored>
Stored FromStoredJson(const std::string& json) {
  Stored message;
  if (!MessageFromJson(json, message).ok()) throw Damaged("a damaged " + message.GetTypeName());
  return message;
}

// Bad input, for an id that is not in the tables.
absl::Status NoSuchJob(int64_t id);

}  // namespace bench
