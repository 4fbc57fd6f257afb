#include "controller/store/tables.h"

#include <absl/strings/escaping.h>
#include <soci/soci.h>

namespace bench {
namespace {

using soci::into;
using soci::use;

constexpr int kEventsInPage = 64;

std::string KindName(Tables::Events kind) {
  return kind == Tables::Events::kLog ? "log" : "result";
}

std::vector<Job> SelectJobs(soci::session& sql, const std::string& condition) {
  Job job;
  std::string state;
  int background = 0;
  int64_t submitted = 0;
  int64_t started = 0;
  soci::statement select =
      (sql.prepare
           << "SELECT id, project, base_ref, candidate_ref, digest, workload, "
              "wanted_runner, submitted_us, state, background, submissions, attempt, runner, "
              "started_us, last_sequence, log_bytes, result_bytes FROM jobs WHERE " +
                  condition,
       into(job.id), into(job.project), into(job.base_ref), into(job.candidate_ref),
       into(job.digest), into(job.workload), into(job.wanted_runner), into(submitted), into(state),
       into(background), into(job.submissions), into(job.attempt), into(job.runner), into(started),
       into(job.last_sequence), into(job.log_bytes), into(job.result_bytes));
  std::vector<Job> jobs;
  for (select.execute(); select.fetch();) {
    if (!v1::JobState_Parse(state, &job.state)) throw Damaged("the unknown state " + state);
    job.background = background != 0;
    job.submitted = absl::FromUnixMicros(submitted);
    job.started = absl::FromUnixMicros(started);
    jobs.push_back(job);
  }
  return jobs;
}

// `query` gives a name and a number of microseconds.
template <typename Value>
std::map<std::string, Value> SelectTimes(soci::session& sql, const char* query, Value zero) {
  std::string name;
  int64_t microseconds = 0;
  soci::statement select = (sql.prepare << query, into(name), into(microseconds));
  std::map<std::string, Value> all;
  for (select.execute(); select.fetch();) all[name] = zero + absl::Microseconds(microseconds);
  return all;
}

}  // namespace

std::runtime_error Damaged(const std::string& what) {
  return std::runtime_error("the database holds " + what + ". Restore it from a backup.");
}

absl::Status NoSuchJob(int64_t id) {
  return BadInput("there is no job {}. A comparison prints its job's number when it starts.", id);
}

void Tables::Ping() {
  int64_t id = 0;
  Sql() << "SELECT id FROM last_job_id", into(id);
}

int64_t Tables::NewJobId() {
  int64_t id = 0;
  Sql() << "UPDATE last_job_id SET id = id + 1";
  Sql() << "SELECT id FROM last_job_id", into(id);
  return id;
}

void Tables::AddJob(Job& job, const v1::JobSpec& spec) {
  job.id = NewJobId();
  const int64_t submitted = absl::ToUnixMicros(job.submitted);
  const int background = job.background ? 1 : 0;
  Sql()
      << "INSERT INTO jobs VALUES (:id, :project, :base, :candidate, :digest, :workload, :wanted, "
         ":submitted, 'QUEUED', :background, 1, 0, '', 0, 0, 0, 0)",
      use(job.id), use(job.project), use(job.base_ref), use(job.candidate_ref), use(job.digest),
      use(job.workload), use(job.wanted_runner), use(submitted), use(background);
  const std::string body = MessageToJson(spec);
  Sql() << "INSERT INTO specs VALUES (:job, :body)", use(job.id), use(body);
}

void Tables::UpdateJob(const Job& job) {
  const int64_t started = absl::ToUnixMicros(job.started);
  const int background = job.background ? 1 : 0;
  Sql()
      << "UPDATE jobs SET state = :state, background = :background, submissions = :submissions, "
         "attempt = :attempt, runner = :runner, started_us = :started, last_sequence = :sequence, "
         "log_bytes = :log, result_bytes = :results WHERE id = :id",
      use(v1::JobState_Name(job.state)), use(background), use(job.submissions), use(job.attempt),
      use(job.runner), use(started), use(job.last_sequence), use(job.log_bytes),
      use(job.result_bytes), use(job.id);
}

std::optional<Job> Tables::FindJob(int64_t id) {
  std::vector<Job> jobs = SelectJobs(Sql(), fmt::format("id = {}", id));
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs[0]);
}

std::vector<Job> Tables::OpenJobs() { return SelectJobs(Sql(), "state IN ('QUEUED', 'RUNNING')"); }

v1::JobSpec Tables::Spec(int64_t job) {
  std::string body;
  Sql() << "SELECT body FROM specs WHERE job = :job", into(body), use(job);
  return FromStoredJson<v1::JobSpec>(body);
}

void Tables::PutSubmission(const std::string& key, const SubmissionRecord& record) {
  const int withdrawn = record.withdrawn ? 1 : 0;
  Sql() << "INSERT INTO submissions VALUES (:name, :job, :withdrawn, :digest) "
           "ON CONFLICT (name) DO UPDATE SET withdrawn = excluded.withdrawn",
      use(key), use(record.job), use(withdrawn), use(record.digest);
}

std::optional<SubmissionRecord> Tables::FindSubmission(const std::string& key) {
  int64_t job = 0;
  int withdrawn = 0;
  std::string digest;
  Sql() << "SELECT job, withdrawn, digest FROM submissions WHERE name = :name", into(job),
      into(withdrawn), into(digest), use(key);
  if (!Sql().got_data()) return std::nullopt;
  return SubmissionRecord{job, withdrawn != 0, digest};
}

// Events are the bulk of the data, so they are kept in Protobuf's binary form. That goes as Base64,
// since SOCI has no binary type that works on both databases.
void Tables::AddEvents(const Job& job, const std::vector<const v1::Event*>& events) {
  std::string kind;
  int64_t sequence = 0;
  std::string body;
  soci::statement insert =
      (Sql().prepare << "INSERT INTO events VALUES (:job, :kind, :attempt, :sequence, :body)",
       use(job.id), use(kind), use(job.attempt), use(sequence), use(body));
  for (const v1::Event* event : events) {
    kind = KindName(event->has_log() ? Events::kLog : Events::kResults);
    sequence = event->sequence();
    body = absl::Base64Escape(event->SerializeAsString());
    insert.execute(true);
  }
}

std::vector<StoredEvent> Tables::EventsAfter(int64_t job, Events kind, int attempt,
                                             int64_t sequence) {
  const std::string kind_name = KindName(kind);
  int found_attempt = 0;
  int64_t found_sequence = 0;
  std::string body;
  soci::statement select =
      (Sql().prepare
           << "SELECT attempt, sequence, body FROM events WHERE job = :job AND kind = :kind AND "
              "(attempt, sequence) > (:attempt, :sequence) ORDER BY attempt, sequence LIMIT " +
                  std::to_string(kEventsInPage),
       into(found_attempt), into(found_sequence), into(body), use(job), use(kind_name),
       use(attempt), use(sequence));
  std::vector<StoredEvent> page;
  std::string bytes;
  for (select.execute(); select.fetch();) {
    v1::Event& event = page.emplace_back(StoredEvent{found_attempt}).event;
    if (!absl::Base64Unescape(body, &bytes) || !event.ParseFromString(bytes) ||
        event.sequence() != found_sequence) {
      throw Damaged(fmt::format("a damaged event of job {}", job));
    }
  }
  return page;
}

void Tables::PutNotice(int64_t job, const std::string& subject, const std::string& text) {
  Sql() << "DELETE FROM notices WHERE job = :job AND subject = :subject", use(job), use(subject);
  if (text.empty()) return;
  Sql() << "INSERT INTO notices VALUES (:job, :subject, :body)", use(job), use(subject), use(text);
}

std::vector<std::string> Tables::Notices(int64_t job) {
  std::string body;
  soci::statement select =
      (Sql().prepare << "SELECT body FROM notices WHERE job = :job ORDER BY subject", into(body),
       use(job));
  std::vector<std::string> notices;
  for (select.execute(); select.fetch();) notices.push_back(body);
  return notices;
}

void Tables::AddReport(const v1::Report& report) {
  const int64_t job = report.job();
  const std::string body = MessageToJson(report);
  Sql() << "INSERT INTO reports VALUES (:job, :body)", use(job), use(body);
}

std::optional<v1::Report> Tables::FindReport(int64_t job) {
  std::string body;
  Sql() << "SELECT body FROM reports WHERE job = :job", into(body), use(job);
  if (!Sql().got_data()) return std::nullopt;
  return FromStoredJson<v1::Report>(body);
}

void Tables::PutRunner(const std::string& name, const Runner& runner) {
  const int drained = runner.drained ? 1 : 0;
  Sql() << "INSERT INTO runners VALUES (:name, :session, :drained) ON CONFLICT (name) "
           "DO UPDATE SET session = excluded.session, drained = excluded.drained",
      use(name), use(runner.session), use(drained);
}

std::map<std::string, Runner> Tables::Runners() {
  std::string name;
  std::string session;
  int drained = 0;
  soci::statement select = (Sql().prepare << "SELECT name, session, drained FROM runners",
                            into(name), into(session), into(drained));
  std::map<std::string, Runner> runners;
  for (select.execute(); select.fetch();) runners[name] = {session, drained != 0};
  return runners;
}

void Tables::PutRevocation(const std::string& holder, absl::Time through) {
  const int64_t microseconds = absl::ToUnixMicros(through);
  Sql() << "INSERT INTO revocations VALUES (:holder, :through) "
           "ON CONFLICT (holder) DO UPDATE SET through_us = excluded.through_us",
      use(holder), use(microseconds);
}

std::map<std::string, absl::Time> Tables::Revocations() {
  return SelectTimes(Sql(), "SELECT holder, through_us FROM revocations", absl::UnixEpoch());
}

void Tables::PutDuration(const std::string& workload, absl::Duration duration) {
  const int64_t microseconds = absl::ToInt64Microseconds(duration);
  Sql() << "INSERT INTO durations VALUES (:workload, :microseconds) "
           "ON CONFLICT (workload) DO UPDATE SET microseconds = excluded.microseconds",
      use(workload), use(microseconds);
}

std::map<std::string, absl::Duration> Tables::Durations() {
  return SelectTimes(Sql(), "SELECT workload, microseconds FROM durations", absl::ZeroDuration());
}

void Tables::AddRelease(const std::string& name, const std::string& digest) {
  Sql() << "INSERT INTO releases VALUES (:name, :digest) ON CONFLICT DO NOTHING", use(name),
      use(digest);
}

std::optional<std::string> Tables::FindRelease(const std::string& name) {
  std::string digest;
  Sql() << "SELECT digest FROM releases WHERE name = :name", into(digest), use(name);
  if (!Sql().got_data()) return std::nullopt;
  return digest;
}

}  // namespace bench
