#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <vector>

#include "base/status.h"
#include "controller/store/damage.h"
#include "proto/services.pb.h"

namespace soci {
class session;
}

namespace bench {

// Some of a job's cases, on one runner at a time.
struct Part {
  v1::JobState state = v1::QUEUED;
  int tries = 0;  // Its attempts that count towards the limit.

  // Of its latest attempt. Attempts are numbered through the whole job, from 1.
  int attempt = 0;
  std::string runner;
  absl::Time started;
  int64_t last_sequence = 0;
  int64_t log_bytes = 0;
  int64_t result_bytes = 0;
};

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
  std::string owner;      // Who first submitted it. Empty if that is not known.
  int64_t bisection = 0;  // That submitted it, if one did.
  int most_parts = 1;
  absl::Time submitted;

  v1::JobState state = v1::QUEUED;
  absl::Time ended;  // The epoch until it has, or if that is not known.
  bool background = false;
  int submissions = 1;  // That have not been withdrawn.

  // It has one until it starts. It is running while any of them is.
  std::vector<Part> parts = std::vector<Part>(1);
  std::string machine_type;  // That its runners must have, if it has several parts.

  // Its row was damaged while it was open. It counts as waiting, until the queue fails it.
  bool has_lost_state = false;

  bool has_ended() const { return state != v1::QUEUED && state != v1::RUNNING; }
  // The number of the latest, or 0.
  int attempts() const { return std::ranges::max(parts, {}, &Part::attempt).attempt; }
  absl::Time started() const { return std::ranges::min(parts, {}, &Part::started).started; }
  // The part that speaks for it: one that has failed, or else one that runs, or else the first.
  const Part& Lead() const;
  // The place in `parts` of the one that this runner has now.
  std::optional<size_t> PartOn(const std::string& runner) const;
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

// The tables, within one transaction. These calls throw, and Store::Transact catches. Those that
// read a job's request, report or events may throw DamagedRow.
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
  // The latest few thousand whose owner has that text, in any letter case.
  std::vector<int64_t> JobsOfOwner(const std::string& text);
  std::map<int64_t, std::string> Owners(const std::vector<int64_t>& jobs);
  v1::JobSpec Spec(int64_t job);
  // The latest of those that explain the comparison, the newest first.
  std::vector<int64_t> ExplainingJobs(int64_t comparison, int most);
  // In the order of their versions.
  std::vector<int64_t> JobsOfSweep(const std::string& name);
  // The git objects of the jobs that are open, or were submitted since then and not deleted.
  std::set<std::string> PinnedObjects(absl::Time since);

  void PutSubmission(const std::string& key, const SubmissionRecord& record);
  std::optional<SubmissionRecord> FindSubmission(const std::string& key);

  void AddEvents(int64_t job, int attempt, const std::vector<const v1::Event*>& events);
  // The next few, in order, through all attempts. None once there are no more.
  std::vector<StoredEvent> EventsAfter(int64_t job, Events kind, int attempt, int64_t sequence);
  // Throws if the latest attempt of a part has lost one.
  void CheckEventCount(const Job& job);
  // The running and the hot ones.
  std::vector<int64_t> JobsWithEvents();

  // What a job's readers should know besides its report. An empty text removes the subject's.
  void PutNotice(int64_t job, const std::string& subject, const std::string& text);
  std::vector<std::string> Notices(int64_t job);

  void AddReport(const v1::Report& report);
  // Of a job that has ended, and is hot. `as_stored` is as in ReportRequest.
  v1::Report Report(int64_t job, bool as_stored = false);
  // A report that `is_outline`. It reads no event, and survives a damaged request.
  v1::Report Outline(const Job& job);

  void PutRunner(const std::string& name, const Runner& runner);
  std::map<std::string, Runner> Runners();
  void PutRevocation(const std::string& holder, absl::Time through);
  std::map<std::string, absl::Time> Revocations();
  void PutDuration(const std::string& workload, absl::Duration duration);
  std::map<std::string, absl::Duration> Durations();

  void AddRelease(const std::string& name, const std::string& digest);
  std::optional<std::string> FindRelease(const std::string& name);

  // The store saves the notes after the transaction, even after one that is undone.
  DamagedRow Note(Damage damage) { return DamagedRow(damage_.emplace_back(std::move(damage))); }
  std::vector<Damage> TakeDamage() { return std::exchange(damage_, {}); }

 private:
  friend class ArchiveTables;
  friend class DamageNotes;
  friend class DatabaseCopy;
  friend class GithubRecords;
  friend class HistoryTables;
  friend class SealedRows;

  soci::session& Sql() { return session_(); }
  std::vector<Job> SelectJobs(const std::string& condition);
  // By job, of those that have several. Any other has its part in its own row.
  std::map<int64_t, std::vector<Part>> SelectParts(const std::string& condition);
  void PutParts(const Job& job);

  std::function<soci::session&()> session_;
  std::vector<Damage> damage_;
};

// With all that the job's row says.
v1::Report BlankReport(const Job& job);

// Bad input, for an id that is not in the tables.
absl::Status NoSuchJob(int64_t id);
// Bad input, if a project was asked for and the job is of another.
absl::Status CheckProject(int64_t id, const std::string& project, const std::string& wanted);

// The git objects that the job needs. Some may be empty, or the digests of releases.
std::vector<std::string> ObjectsOf(const v1::JobSpec& spec);

}  // namespace bench
