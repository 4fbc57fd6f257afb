#include "controller/store/tables.h"

#include <fmt/format.h>
#include <soci/soci.h>

#include <algorithm>

#include "base/text.h"
#include "base/utc.h"
#include "controller/store/archive_tables.h"
#include "controller/store/sealed_rows.h"
#include "proto/work.h"

namespace bench {
namespace {

using soci::into;
using soci::use;

constexpr int kEventsInPage = 64;

std::string KindName(Tables::Events kind) {
  return kind == Tables::Events::kLog ? "log" : "result";
}

constexpr const char* kIsOpen = "state NOT IN ('SUCCEEDED', 'FAILED', 'CANCELLED')";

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

const Part& Job::Lead() const {
  for (const v1::JobState wanted : {v1::FAILED, v1::RUNNING}) {
    const auto found = std::ranges::find(parts, wanted, &Part::state);
    if (found != parts.end()) return *found;
  }
  return parts.front();
}

std::optional<size_t> Job::PartOn(const std::string& runner) const {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].state == v1::RUNNING && parts[i].runner == runner) return i;
  }
  return std::nullopt;
}

std::map<int64_t, std::vector<Part>> Tables::SelectParts(const std::string& condition) {
  int64_t job = 0;
  Part part;
  std::string state;
  int64_t started = 0;
  soci::statement select =
      (Sql().prepare
           << "SELECT job, state, tries, attempt, runner, started_us, last_sequence, "
              "log_bytes, result_bytes FROM parts WHERE job IN (SELECT id FROM jobs WHERE " +
                  condition + ") ORDER BY job, number",
       into(job), into(state), into(part.tries), into(part.attempt), into(part.runner),
       into(started), into(part.last_sequence), into(part.log_bytes), into(part.result_bytes));
  std::map<int64_t, std::vector<Part>> parts;
  for (select.execute(); select.fetch();) {
    // A damaged one is measured again.
    if (!v1::JobState_Parse(state, &part.state)) part.state = v1::QUEUED;
    part.runner = PrintableLine(part.runner);
    part.started = absl::FromUnixMicros(started);
    parts[job].push_back(part);
  }
  return parts;
}

void Tables::PutParts(const Job& job) {
  Sql() << "DELETE FROM parts WHERE job = :job", use(job.id);
  for (int number = 0; const Part& part : job.parts) {
    const int64_t started = absl::ToUnixMicros(part.started);
    Sql()
        << "INSERT INTO parts VALUES (:job, :number, :state, :tries, :attempt, :runner, :started, "
           ":sequence, :log, :results)",
        use(job.id), use(number), use(v1::JobState_Name(part.state)), use(part.tries),
        use(part.attempt), use(part.runner), use(started), use(part.last_sequence),
        use(part.log_bytes), use(part.result_bytes);
    ++number;
  }
}

std::vector<Job> Tables::SelectJobs(const std::string& condition) {
  Job job;
  Part& part = job.parts.front();
  std::string state;
  int background = 0;
  int64_t submitted = 0;
  int64_t ended = 0;
  int64_t started = 0;
  soci::statement select =
      (Sql().prepare
           << "SELECT id, project, base_ref, candidate_ref, digest, workload, "
              "wanted_runner, submitted_us, state, background, submissions, attempt, runner, "
              "started_us, last_sequence, log_bytes, result_bytes, tries, bisection, most_parts, "
              "machine_type, owner, ended_us "
              "FROM jobs WHERE " +
                  condition,
       into(job.id), into(job.project), into(job.base_ref), into(job.candidate_ref),
       into(job.digest), into(job.workload), into(job.wanted_runner), into(submitted), into(state),
       into(background), into(job.submissions), into(part.attempt), into(part.runner),
       into(started), into(part.last_sequence), into(part.log_bytes), into(part.result_bytes),
       into(part.tries), into(job.bisection), into(job.most_parts), into(job.machine_type),
       into(job.owner), into(ended));
  std::vector<Job> jobs;
  for (select.execute(); select.fetch();) {
    job.has_lost_state = !v1::JobState_Parse(state, &job.state);
    // A changed byte may not be UTF-8, which would spoil every message that lists the job.
    for (std::string* text : {&job.project, &job.base_ref, &job.candidate_ref, &job.wanted_runner,
                              &part.runner, &job.machine_type, &job.owner})
      *text = PrintableLine(*text);
    job.background = background != 0;
    job.submitted = absl::FromUnixMicros(submitted);
    job.ended = absl::FromUnixMicros(ended);
    job.most_parts = std::clamp(job.most_parts, 1, kMostParts);
    part.started = absl::FromUnixMicros(started);
    jobs.push_back(job);
  }
  std::map<int64_t, std::vector<Part>> parts;
  if (std::ranges::any_of(jobs, [](const Job& found) { return found.most_parts > 1; }))
    parts = SelectParts(condition);
  for (Job& found : jobs) {
    if (found.has_lost_state) {
      const std::optional<Sealed> saved = SealedRows(*this, kReports).OfJob(found.id);
      found.has_lost_state = !saved && SealedRows(*this, kSpecs).OfJob(found.id);
      found.state = found.has_lost_state ? v1::QUEUED : v1::FAILED;
      if (v1::Report report; saved && saved->Open(report)) found.state = report.state();
    }
    found.parts.front().state = found.state;
    if (parts.contains(found.id)) found.parts = std::move(parts[found.id]);
  }
  return jobs;
}

v1::Report BlankReport(const Job& job) {
  v1::Report report;
  report.set_job(job.id);
  report.set_state(job.state);
  report.mutable_spec()->set_project(job.project);
  report.mutable_spec()->mutable_base()->set_ref(job.base_ref);
  if (!job.candidate_ref.empty())
    report.mutable_spec()->mutable_candidate()->set_ref(job.candidate_ref);
  if (job.state != v1::QUEUED) report.set_runner(job.Lead().runner);
  if (job.parts.size() > 1) {
    for (const Part& part : job.parts) report.add_part_runners(part.runner);
  }
  report.set_submitted_at(UtcTextWithMicroseconds(job.submitted));
  return report;
}

absl::Status NoSuchJob(int64_t id) {
  return BadInput("there is no job {}. A comparison prints its job's number when it starts.", id);
}

absl::Status CheckProject(int64_t id, const std::string& project, const std::string& wanted) {
  if (wanted.empty() || Lowercase(wanted) == Lowercase(project)) return absl::OkStatus();
  return BadInput("job {} is of the project {}, not {}. Check the number, or leave out --project.",
                  id, Quote(project), Quote(wanted));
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
         ":submitted, 'QUEUED', :background, 1, 0, '', 0, 0, 0, 0, :parts, '', :owner, 0, "
         ":bisection, 0)",
      use(job.id), use(job.project), use(job.base_ref), use(job.candidate_ref), use(job.digest),
      use(job.workload), use(job.wanted_runner), use(submitted), use(background),
      use(job.most_parts), use(job.owner), use(job.bisection);
  const Sealed row = Sealed::Of(spec);
  Sql() << "INSERT INTO specs VALUES (:job, :body, :checksum)", use(job.id), use(row.body),
      use(row.checksum);
  const std::string objects = Join(ObjectsOf(spec), " ");
  Sql() << "INSERT INTO pins VALUES (:job, :objects)", use(job.id), use(objects);
  if (const int64_t comparison = spec.explaining().job(); comparison != 0)
    Sql() << "INSERT INTO explaining_jobs VALUES (:comparison, :job)", use(comparison), use(job.id);
  if (!spec.sweep().empty())
    Sql() << "INSERT INTO sweeps VALUES (:name, :job)", use(spec.sweep()), use(job.id);
}

std::vector<int64_t> Tables::JobsOfSweep(const std::string& name) {
  constexpr size_t kMost = 1000;
  std::vector<int64_t> jobs(kMost);
  Sql() << "SELECT job FROM sweeps WHERE name = :name ORDER BY job", into(jobs), use(name);
  return jobs;
}

std::vector<int64_t> Tables::ExplainingJobs(int64_t comparison, int most) {
  std::vector<int64_t> jobs(most);
  Sql() << fmt::format(
      "SELECT job FROM explaining_jobs WHERE comparison = {} ORDER BY job DESC LIMIT {}",
      comparison, most),
      into(jobs);
  return jobs;
}

void Tables::UpdateJob(const Job& job) {
  const Part& first = job.parts.front();
  const int64_t ended = absl::ToUnixMicros(job.ended);
  const int64_t started = absl::ToUnixMicros(first.started);
  const int background = job.background ? 1 : 0;
  Sql()
      << "UPDATE jobs SET state = :state, background = :background, submissions = :submissions, "
         "attempt = :attempt, runner = :runner, started_us = :started, last_sequence = :sequence, "
         "log_bytes = :log, result_bytes = :results, machine_type = :type, ended_us = :ended, "
         "tries = :tries WHERE id = :id",
      use(v1::JobState_Name(job.state)), use(background), use(job.submissions), use(first.attempt),
      use(first.runner), use(started), use(first.last_sequence), use(first.log_bytes),
      use(first.result_bytes), use(job.machine_type), use(ended), use(first.tries), use(job.id);
  if (job.parts.size() > 1) PutParts(job);
}

std::optional<Job> Tables::FindJob(int64_t id) {
  std::vector<Job> jobs = SelectJobs(fmt::format("id = {}", id));
  if (jobs.empty()) return std::nullopt;
  return std::move(jobs[0]);
}

std::vector<Job> Tables::OpenJobs() {
  std::vector<Job> jobs = SelectJobs(kIsOpen);
  std::erase_if(jobs, std::mem_fn(&Job::has_ended));
  return jobs;
}

std::vector<int64_t> Tables::JobsOfOwner(const std::string& text) {
  constexpr size_t kMostJobs = 5000;
  std::vector<int64_t> jobs(kMostJobs);
  const std::string lower = Lowercase(text);
  // Both databases have `replace`, in which no character is special.
  Sql() << fmt::format(
      "SELECT id FROM jobs WHERE replace(lower(owner), :text, '') <> lower(owner) "
      "ORDER BY id DESC LIMIT {}",
      kMostJobs),
      into(jobs), use(lower);
  return jobs;
}

std::map<int64_t, std::string> Tables::Owners(const std::vector<int64_t>& jobs) {
  std::map<int64_t, std::string> owners;
  if (jobs.empty()) return owners;
  for (const Job& job : SelectJobs(fmt::format("id IN ({})", fmt::join(jobs, ","))))
    owners[job.id] = job.owner;
  return owners;
}

v1::JobSpec Tables::Spec(int64_t job) {
  SealedRows specs(*this, kSpecs);
  const std::optional<Sealed> row = specs.OfJob(job);
  if (v1::JobSpec spec; row && row->Open(spec)) return spec;
  // An archived job has none, and is sound.
  throw row ? specs.DamageOf(job) : DamagedRow({job, kSpecs.part_of_job});
}

std::set<std::string> Tables::PinnedObjects(absl::Time since) {
  Sql() << fmt::format(
      "DELETE FROM pins WHERE EXISTS (SELECT 1 FROM jobs WHERE id = job AND submitted_us < {} AND "
      "NOT {})",
      absl::ToUnixMicros(since), kIsOpen);
  std::set<std::string> pinned;
  std::string objects;
  soci::statement select = (Sql().prepare << "SELECT objects FROM pins", into(objects));
  for (select.execute(); select.fetch();) {
    for (std::string& object : Split(objects, ' ')) pinned.insert(std::move(object));
  }
  // Those that were queued before schema 5.
  for (const v1::JobSpec& spec :
       SealedRows(*this, kSpecs)
           .All<v1::JobSpec>(
               fmt::format("checksum = 0 AND job IN (SELECT id FROM jobs WHERE {})", kIsOpen))) {
    for (std::string& object : ObjectsOf(spec)) pinned.insert(std::move(object));
  }
  return pinned;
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

void Tables::AddEvents(int64_t job, int attempt, const std::vector<const v1::Event*>& events) {
  std::string kind;
  int64_t sequence = 0;
  Sealed row;
  soci::statement insert =
      (Sql().prepare
           << "INSERT INTO events VALUES (:job, :kind, :attempt, :sequence, :body, :checksum)",
       use(job), use(kind), use(attempt), use(sequence), use(row.body), use(row.checksum));
  for (const v1::Event* event : events) {
    kind = KindName(event->has_log() ? Events::kLog : Events::kResults);
    sequence = event->sequence();
    row = Sealed::Of(*event, Encoding::kBase64);
    insert.execute(true);
  }
}

std::vector<StoredEvent> Tables::EventsAfter(int64_t job, Events kind, int attempt,
                                             int64_t sequence) {
  const std::string kind_name = KindName(kind);
  int found_attempt = 0;
  int64_t found_sequence = 0;
  Sealed row;
  soci::statement select =
      (Sql().prepare
           << "SELECT attempt, sequence, body, checksum FROM events WHERE job = :job AND kind = "
              ":kind AND "
              "(attempt, sequence) > (:attempt, :sequence) ORDER BY attempt, sequence LIMIT " +
                  std::to_string(kEventsInPage),
       into(found_attempt), into(found_sequence), into(row.body), into(row.checksum), use(job),
       use(kind_name), use(attempt), use(sequence));
  std::vector<StoredEvent> page;
  for (select.execute(); select.fetch();) {
    v1::Event& event = page.emplace_back(StoredEvent{found_attempt}).event;
    if (!row.Open(event, Encoding::kBase64) || event.sequence() != found_sequence)
      throw Note({job, kind == Events::kLog ? "a piece of its log" : "one of its results"});
  }
  return page;
}

void Tables::CheckEventCount(const Job& job) {
  const auto is_whole = [&](const Part& part) {
    int64_t events = 0;
    Sql() << "SELECT COUNT(*) FROM events WHERE job = :job AND kind IN ('log', 'result') AND "
             "attempt = :attempt AND sequence BETWEEN 1 AND :last",
        into(events), use(job.id), use(part.attempt), use(part.last_sequence);
    return events == part.last_sequence;
  };
  if (std::ranges::all_of(job.parts, is_whole)) return;
  // It may have been archived since the caller looked.
  if (!FindJob(job.id).value_or(job).has_ended() || ArchiveTables(*this).IsHot(job.id))
    throw Note({job.id, "one of its results"});
}

std::vector<int64_t> Tables::JobsWithEvents() {
  int64_t job = 0;
  soci::statement select =
      (Sql().prepare << "SELECT id FROM jobs WHERE attempt > 0 AND (state IN ('QUEUED', 'RUNNING') "
                        "OR id IN (SELECT job FROM hot_jobs))",
       into(job));
  std::vector<int64_t> jobs;
  for (select.execute(); select.fetch();) jobs.push_back(job);
  return jobs;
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
  for (select.execute(); select.fetch();) notices.push_back(Printable(body));
  return notices;
}

void Tables::AddReport(const v1::Report& report) {
  const int64_t job = report.job();
  const Sealed row = Sealed::Of(report);
  Sql() << "INSERT INTO reports VALUES (:job, :body, :checksum)", use(job), use(row.body),
      use(row.checksum);
}

v1::Report Tables::Report(int64_t job, bool as_stored) {
  SealedRows reports(*this, kReports);
  std::optional<Sealed> row = reports.OfJob(job);
  if (row && as_stored) row->checksum = 0;
  if (v1::Report report; row && row->Open(report)) return report;
  throw reports.DamageOf(job);
}

v1::Report Tables::Outline(const Job& job) {
  v1::Report report = BlankReport(job);
  try {
    *report.mutable_spec() = Spec(job.id);
  } catch (const DamagedRow& damage) {
    report.add_warnings(damage.what());
  }
  report.set_paired(report.spec().has_candidate());
  report.set_is_outline(true);
  return report;
}

void Tables::PutRunner(const std::string& name, const Runner& runner) {
  const int drained = runner.drained ? 1 : 0;
  const Sealed session = Sealed::Of(runner.session);
  Sql() << "INSERT INTO runners VALUES (:name, :session, :drained, :checksum) ON CONFLICT (name) "
           "DO UPDATE SET session = excluded.session, drained = excluded.drained, checksum = "
           "excluded.checksum",
      use(name), use(session.body), use(drained), use(session.checksum);
}

std::map<std::string, Runner> Tables::Runners() {
  std::string name;
  Sealed session;
  int drained = 0;
  soci::statement select = (Sql().prepare << "SELECT name, session, drained, checksum FROM runners",
                            into(name), into(session.body), into(drained), into(session.checksum));
  std::map<std::string, Runner> runners;
  // A damaged session would look like another agent's, and the real one would make way for it.
  for (select.execute(); select.fetch();)
    runners[name] = {session.IsIntact() ? session.body : "", drained != 0};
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
  const Sealed row = Sealed::Of(digest);
  Sql() << "INSERT INTO releases VALUES (:name, :digest, :checksum) ON CONFLICT DO NOTHING",
      use(name), use(row.body), use(row.checksum);
}

std::optional<std::string> Tables::FindRelease(const std::string& name) {
  Sealed row;
  Sql() << "SELECT digest, checksum FROM releases WHERE name = :name", into(row.body),
      into(row.checksum), use(name);
  if (!Sql().got_data()) return std::nullopt;
  if (row.IsIntact()) return row.body;
  // It can be looked up again.
  Sql() << "DELETE FROM releases WHERE name = :name", use(name);
  return std::nullopt;
}

std::vector<std::string> ObjectsOf(const v1::JobSpec& spec) {
  std::vector<std::string> objects = {spec.benchmarks().tree(), spec.store_server().files_tree()};
  for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
    objects.insert(objects.end(), {side->commit(), side->tree(), side->recipe().files_tree(),
                                   side->adapter().files_tree()});
  }
  return objects;
}

}  // namespace bench
