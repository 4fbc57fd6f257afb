#include "controller/store/store.h"

#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include "controller/store/migrations.h"
#include "proto/message_json.h"

namespace bench {
namespace {

using soci::into;
using soci::use;

template <typename Stored>
Stored Decode(const std::string& json) {
  Stored message;
  if (const absl::Status read = MessageFromJson(json, message); !read.ok()) {
    throw soci::soci_error(Message(read));
  }
  return message;
}

std::string KindName(Tables::Events kind) {
  return kind == Tables::Events::kLog ? "log" : "result";
}

// `condition` has one placeholder, for `value`.
template <typename Value>
std::vector<Job> SelectJobs(soci::session& sql, const std::string& condition, const Value& value) {
  Job job;
  std::string state;
  std::string spec;
  int64_t submitted = 0;
  int64_t lease_ends = 0;
  soci::statement select =
      (sql.prepare << "SELECT id, state, spec, submitted_us, attempt, runner, session, "
                      "lease_ends_us, last_sequence FROM jobs WHERE " +
                          condition,
       into(job.id), into(state), into(spec), into(submitted), into(job.attempt), into(job.runner),
       into(job.session), into(lease_ends), into(job.last_sequence), use(value));
  std::vector<Job> jobs;
  for (select.execute(); select.fetch();) {
    if (!v1::JobState_Parse(state, &job.state)) throw soci::soci_error("unknown state " + state);
    job.spec = Decode<v1::JobSpec>(spec);
    job.submitted = absl::FromUnixMicros(submitted);
    job.lease_ends = absl::FromUnixMicros(lease_ends);
    jobs.push_back(job);
  }
  return jobs;
}

}  // namespace

void Tables::AddJob(Job& job) {
  sql_ << "UPDATE last_job_id SET id = id + 1";
  sql_ << "SELECT id FROM last_job_id", into(job.id);
  const std::string spec = MessageToJson(job.spec);
  const int64_t submitted = absl::ToUnixMicros(job.submitted);
  sql_ << "INSERT INTO jobs VALUES (:id, :state, :spec, :submitted, 0, '', '', 0, 0)", use(job.id),
      use(v1::JobState_Name(job.state)), use(spec), use(submitted);
}

void Tables::UpdateJob(const Job& job) {
  const int64_t lease_ends = absl::ToUnixMicros(job.lease_ends);
  sql_ << "UPDATE jobs SET state = :state, attempt = :attempt, runner = :runner, "
          "session = :session, lease_ends_us = :lease, last_sequence = :sequence WHERE id = :id",
      use(v1::JobState_Name(job.state)), use(job.attempt), use(job.runner), use(job.session),
      use(lease_ends), use(job.last_sequence), use(job.id);
}

std::optional<Job> Tables::FindJob(int64_t id) {
  std::vector<Job> jobs = SelectJobs(sql_, "id = :id", id);
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs[0]);
}

std::vector<Job> Tables::JobsIn(v1::JobState state, int limit) {
  return SelectJobs(sql_, fmt::format("state = :state ORDER BY id LIMIT {}", limit),
                    v1::JobState_Name(state));
}

void Tables::AddEvent(const Job& job, const v1::Event& event) {
  const int64_t sequence = event.sequence();
  const std::string kind = KindName(event.has_log() ? Events::kLog : Events::kResults);
  const std::string body = MessageToJson(event);
  sql_ << "INSERT INTO events VALUES (:job, :attempt, :sequence, :kind, :body)", use(job.id),
      use(job.attempt), use(sequence), use(kind), use(body);
}

void Tables::ForEachEvent(int64_t job, int attempt, Events kind,
                          const std::function<void(v1::Event&)>& visit) {
  const std::string kind_name = KindName(kind);
  std::string body;
  soci::statement select =
      (sql_.prepare << "SELECT body FROM events WHERE job = :job AND attempt = :attempt AND "
                       "kind = :kind ORDER BY sequence",
       into(body), use(job), use(attempt), use(kind_name));
  for (select.execute(); select.fetch();) {
    auto event = Decode<v1::Event>(body);
    visit(event);
  }
}

void Tables::AddReport(const v1::Report& report) {
  const int64_t job = report.job();
  const std::string body = MessageToJson(report);
  sql_ << "INSERT INTO reports VALUES (:job, :body)", use(job), use(body);
}

std::optional<v1::Report> Tables::FindReport(int64_t job) {
  std::string body;
  sql_ << "SELECT body FROM reports WHERE job = :job", into(body), use(job);
  if (!sql_.got_data()) return std::nullopt;
  return Decode<v1::Report>(body);
}

void Tables::AddRelease(const std::string& name, const std::string& digest) {
  sql_ << "INSERT INTO releases VALUES (:name, :digest) ON CONFLICT DO NOTHING", use(name),
      use(digest);
}

std::optional<std::string> Tables::FindRelease(const std::string& name) {
  std::string digest;
  sql_ << "SELECT digest FROM releases WHERE name = :name", into(digest), use(name);
  if (!sql_.got_data()) return std::nullopt;
  return digest;
}

Store::Store(std::unique_ptr<soci::session> sql) : sql_(std::move(sql)) {}
Store::~Store() = default;

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const fs::path& file) {
  try {
    auto sql = std::make_unique<soci::session>(*soci::factory_sqlite3(),
                                               fmt::format("db=\"{}\" timeout=30", file.string()));
    *sql << "PRAGMA journal_mode = WAL";
    *sql << "PRAGMA synchronous = FULL";
    *sql << "PRAGMA foreign_keys = ON";
    RETURN_IF_ERROR(Migrate(*sql));
    return std::unique_ptr<Store>(new Store(std::move(sql)));
  } catch (const soci::soci_error& error) {
    return Failure("cannot open the database {}: {}", file.string(), error.get_error_message());
  }
}

absl::Status Store::Transact(const std::function<absl::Status(Tables&)>& work) {
  const std::lock_guard lock(mutex_);
  try {
    soci::transaction transaction(*sql_);
    Tables tables(*sql_);
    RETURN_IF_ERROR(work(tables));
    transaction.commit();
    return absl::OkStatus();
  } catch (const soci::soci_error& error) {
    // Without the statement and its values, which may be a whole log.
    return absl::InternalError("the database failed: " + error.get_error_message());
  }
}

}  // namespace bench
