#include "controller/store/migrations.h"

#include <soci/soci.h>

#include "base/text.h"

namespace bench {
namespace {

// Entry i takes the schema from version i to i + 1. A released entry never changes. Each string
// is one statement, since SQLite would silently skip a second.
std::vector<std::vector<const char*>> Migrations() {
  return {
      {
          "CREATE TABLE last_job_id (id BIGINT NOT NULL)",
          "INSERT INTO last_job_id VALUES (0)",
          R"(CREATE TABLE jobs (
           id BIGINT PRIMARY KEY,
           project TEXT NOT NULL,
           base_ref TEXT NOT NULL,
           candidate_ref TEXT NOT NULL,
           digest TEXT NOT NULL,
           workload TEXT NOT NULL,
           wanted_runner TEXT NOT NULL,
           submitted_us BIGINT NOT NULL,
           state TEXT NOT NULL,
           background INTEGER NOT NULL,
           submissions INTEGER NOT NULL,
           attempt INTEGER NOT NULL,
           runner TEXT NOT NULL,
           started_us BIGINT NOT NULL,
           last_sequence BIGINT NOT NULL,
           log_bytes BIGINT NOT NULL,
           result_bytes BIGINT NOT NULL))",
          "CREATE INDEX jobs_by_state ON jobs (state)",
          "CREATE TABLE specs (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL)",
          R"(CREATE TABLE submissions (
           name TEXT PRIMARY KEY,
           job BIGINT NOT NULL,
           withdrawn INTEGER NOT NULL))",
          R"(CREATE TABLE events (
           job BIGINT NOT NULL REFERENCES jobs (id),
           kind TEXT NOT NULL,
           attempt INTEGER NOT NULL,
           sequence BIGINT NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (job, kind, attempt, sequence)))",
          R"(CREATE TABLE runners (
           name TEXT PRIMARY KEY,
           session TEXT NOT NULL,
           drained INTEGER NOT NULL))",
          "CREATE TABLE revocations (holder TEXT PRIMARY KEY, through_us BIGINT NOT NULL)",
          "CREATE TABLE durations (workload TEXT PRIMARY KEY, microseconds BIGINT NOT NULL)",
          "CREATE TABLE reports (job BIGINT PRIMARY KEY REFERENCES jobs (id), body TEXT NOT NULL)",
          "CREATE TABLE releases (name TEXT PRIMARY KEY, digest TEXT NOT NULL)",
      },
      {
          R"(CREATE TABLE github_records (
           repository TEXT NOT NULL,
           kind TEXT NOT NULL,
           id BIGINT NOT NULL,
           pull BIGINT NOT NULL,
           is_open INTEGER NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (repository, kind, id)))",
          "CREATE INDEX github_records_open ON github_records (repository, kind, is_open, id)",
          "CREATE INDEX github_records_by_pull ON github_records (repository, kind, pull, id)",
          R"(CREATE TABLE notices (
           job BIGINT NOT NULL REFERENCES jobs (id),
           subject TEXT NOT NULL,
           body TEXT NOT NULL,
           PRIMARY KEY (job, subject)))",
      },
      {
          R"(CREATE TABLE archive (
           dataset TEXT NOT NULL,
           generation BIGINT NOT NULL,
           last_edit BIGINT NOT NULL,
           maintained_us BIGINT NOT NULL))",
          "INSERT INTO archive VALUES ('', 0, 0, 0)",
          "CREATE TABLE archive_parts (name TEXT PRIMARY KEY, body TEXT NOT NULL)",
          R"(CREATE TABLE hot_jobs (
           job BIGINT PRIMARY KEY,
           submitted_us BIGINT NOT NULL,
           settled_us BIGINT NOT NULL,
           results BIGINT NOT NULL))",
          R"(INSERT INTO hot_jobs SELECT id, submitted_us, submitted_us, 0 FROM jobs
           WHERE state NOT IN ('QUEUED', 'RUNNING'))",
          "CREATE TABLE packed_jobs (job BIGINT PRIMARY KEY, body TEXT NOT NULL)",
          "CREATE TABLE imports (name TEXT PRIMARY KEY, job BIGINT NOT NULL, digest TEXT NOT NULL)",
          R"(CREATE TABLE edits (
           version BIGINT PRIMARY KEY,
           job BIGINT NOT NULL,
           body TEXT NOT NULL))",
          "CREATE INDEX edits_by_job ON edits (job)",
          "ALTER TABLE submissions ADD COLUMN digest TEXT NOT NULL DEFAULT ''",
      },
      {
          "CREATE TABLE watches (project TEXT PRIMARY KEY, body TEXT NOT NULL)",
          R"(CREATE TABLE changes (
           id BIGINT PRIMARY KEY,
           project TEXT NOT NULL,
           case_name TEXT NOT NULL,
           body TEXT NOT NULL))",
          "CREATE INDEX changes_by_case ON changes (case_name, id)",
          R"(CREATE TABLE bisections (
           id BIGINT PRIMARY KEY,
           is_open INTEGER NOT NULL,
           body TEXT NOT NULL))",
          "CREATE INDEX bisections_open ON bisections (is_open, id)",
          "ALTER TABLE archive ADD COLUMN maintenance_error TEXT NOT NULL DEFAULT ''",
      },
      {
          R"(CREATE TABLE job_methods (
           job BIGINT PRIMARY KEY,
           rule_version INTEGER NOT NULL,
           base_harness TEXT NOT NULL,
           candidate_harness TEXT NOT NULL))",
          "ALTER TABLE specs ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE events ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE reports ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE releases ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE runners ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE packed_jobs ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE edits ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE archive_parts ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE watches ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE changes ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE bisections ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "ALTER TABLE github_records ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0",
          "CREATE TABLE damage (subject TEXT PRIMARY KEY, job BIGINT NOT NULL, what TEXT NOT NULL)",
          "CREATE TABLE pins (job BIGINT PRIMARY KEY, objects TEXT NOT NULL)",
          "ALTER TABLE jobs ADD COLUMN level INTEGER NOT NULL DEFAULT 1",
      },
      {
          R"(CREATE TABLE explaining_jobs (
               comparison BIGINT NOT NULL,
               job BIGINT NOT NULL,
               PRIMARY KEY (comparison, job)))",
      },
      {
          "ALTER TABLE jobs ADD COLUMN most_parts INTEGER NOT NULL DEFAULT 1",
          "ALTER TABLE jobs ADD COLUMN machine_type TEXT NOT NULL DEFAULT ''",
          R"(CREATE TABLE parts (
           job BIGINT NOT NULL REFERENCES jobs (id),
           number INTEGER NOT NULL,
           state TEXT NOT NULL,
           tries INTEGER NOT NULL,
           attempt INTEGER NOT NULL,
           runner TEXT NOT NULL,
           started_us BIGINT NOT NULL,
           last_sequence BIGINT NOT NULL,
           log_bytes BIGINT NOT NULL,
           result_bytes BIGINT NOT NULL,
           PRIMARY KEY (job, number)))",
      },
      {
          "ALTER TABLE jobs ADD COLUMN owner TEXT NOT NULL DEFAULT ''",
          "ALTER TABLE jobs ADD COLUMN ended_us BIGINT NOT NULL DEFAULT 0",
      },
      {
          "ALTER TABLE jobs DROP COLUMN level",
          "ALTER TABLE jobs ADD COLUMN bisection BIGINT NOT NULL DEFAULT 0",
          R"(UPDATE jobs SET bisection = COALESCE(
           (SELECT bisections.id FROM bisections WHERE 'bisection ' || bisections.id = owner), 0)
           WHERE owner LIKE 'bisection %')",
          // No other job succeeds without an attempt. Its row outlasts its move to the archive.
          "ALTER TABLE job_methods ADD COLUMN is_unaffected INTEGER NOT NULL DEFAULT 0",
          R"(UPDATE job_methods SET is_unaffected = 1
           WHERE job IN (SELECT id FROM jobs WHERE state = 'SUCCEEDED' AND attempt = 0))",
          "ALTER TABLE jobs ADD COLUMN tries INTEGER NOT NULL DEFAULT 0",
          "UPDATE jobs SET tries = attempt",
          // The agents that have these speak protocol 1, and can't finish them.
          "UPDATE jobs SET state = 'QUEUED', tries = tries - 1 WHERE state = 'RUNNING'",
          "UPDATE parts SET state = 'QUEUED', tries = tries - 1 WHERE state = 'RUNNING'",
      },
      {
          R"(CREATE TABLE attachments (
           job BIGINT NOT NULL,
           name TEXT NOT NULL,
           digest TEXT NOT NULL,
           bytes BIGINT NOT NULL,
           PRIMARY KEY (job, name)))",
          R"(CREATE TABLE exclusions (
           job BIGINT NOT NULL,
           case_name TEXT NOT NULL,
           PRIMARY KEY (job, case_name)))",
          R"(CREATE TABLE sweeps (
           name TEXT NOT NULL,
           job BIGINT NOT NULL,
           PRIMARY KEY (name, job)))",
      }};
}

}  // namespace

std::vector<std::string> TableNames() {
  std::vector<std::string> names;
  for (const auto& migration : Migrations()) {
    for (const char* statement : migration) {
      const std::vector<std::string> words = Split(statement, ' ');
      if (words[0] == "CREATE" && words[1] == "TABLE") names.push_back(words[2]);
    }
  }
  return names;
}

absl::Status Migrate(soci::session& sql) {
  const auto migrations = Migrations();
  const int latest = static_cast<int>(migrations.size());
  soci::transaction transaction(sql);
  sql << "CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)";
  int version = 0;
  sql << "SELECT COALESCE(MAX(version), 0) FROM schema_versions", soci::into(version);
  if (version > latest) {
    return Failure(
        "the database is from a newer release of Delta Bench (schema {}; this release reads up to "
        "{}). Upgrade, or use another database or DELTA_BENCH_HOME.",
        version, latest);
  }
  while (version < latest) {
    for (const char* statement : migrations.at(version++)) sql << statement;
    sql << "INSERT INTO schema_versions VALUES (:version)", soci::use(version);
  }
  transaction.commit();
  return absl::OkStatus();
}

}  // namespace bench
