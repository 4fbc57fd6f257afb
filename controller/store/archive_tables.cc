#include "controller/store/archive_tables.h"

#include <fmt/format.h>
#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

using soci::into;
using soci::use;

// Few enough that the transaction holds nobody up.
constexpr int kPackedJobsInSweep = 50;
constexpr int kEventsInSweep = 2000;

void RemoveExactly(soci::statement remove, size_t rows) {
  remove.execute(true);
  if (std::cmp_not_equal(remove.get_affected_rows(), rows))
    throw std::runtime_error("a row went away during maintenance, which was undone.");
}

}  // namespace

ArchiveState ArchiveTables::State() {
  ArchiveState state;
  int64_t maintained = 0;
  tables_.Sql() << "SELECT dataset, generation, maintained_us, maintenance_error FROM archive",
      into(state.dataset), into(state.generation), into(maintained), into(state.maintenance_error);
  state.maintained = absl::FromUnixMicros(maintained);
  for (std::string* text : {&state.dataset, &state.maintenance_error}) *text = Printable(*text);
  if (state.dataset.empty()) {
    state.dataset = RandomKey().substr(0, 16);
    tables_.Sql() << "UPDATE archive SET dataset = :dataset", use(state.dataset);
  }
  return state;
}

void ArchiveTables::AdvanceGeneration() {
  tables_.Sql() << "UPDATE archive SET generation = generation + 1";
}

void ArchiveTables::NoteMaintenance(absl::Time time) {
  tables_.Sql() << fmt::format("UPDATE archive SET maintained_us = {}, maintenance_error = ''",
                               absl::ToUnixMicros(time));
}

void ArchiveTables::NoteMaintenanceError(const std::string& message) {
  tables_.Sql() << "UPDATE archive SET maintenance_error = :message", use(message);
}

std::vector<stored::Part> ArchiveTables::Parts(bool& are_all) {
  std::vector<stored::Part> parts;
  stored::Part part;
  const int rows = SealedRows(tables_, kParts)
                       .Visit("1 = 1 ORDER BY name", {}, part, [&](const std::string& name) {
                         // The key is what a later removal goes by.
                         if (name == part.name()) return parts.push_back(part);
                         tables_.Note({0, "the row of archive_parts with the name " + Quote(name)});
                       });
  are_all = rows == std::ssize(parts);
  return parts;
}

void ArchiveTables::PutPart(const stored::Part& part) {
  const Sealed row = Sealed::Of(part);
  tables_.Sql()
      << "INSERT INTO archive_parts VALUES (:name, :body, :checksum) "
         "ON CONFLICT (name) DO UPDATE SET body = excluded.body, checksum = excluded.checksum",
      use(part.name()), use(row.body), use(row.checksum);
}

void ArchiveTables::RemoveAll(const char* table, const char* column,
                              const std::vector<int64_t>& keys) {
  if (keys.empty()) return;
  RemoveExactly(tables_.Sql().prepare << fmt::format("DELETE FROM {} WHERE {} IN ({})", table,
                                                     column, fmt::join(keys, ", ")),
                keys.size());
}

void ArchiveTables::RemovePart(const std::string& name) {
  RemoveExactly(
      (tables_.Sql().prepare << "DELETE FROM archive_parts WHERE name = :name", use(name)), 1);
}

void ArchiveTables::AddMethod(const v1::Report& report) {
  const auto digest = [](const v1::Side& side) {
    constexpr size_t kDigits = 10;
    return ContentKey({side.recipe().files_tree(), side.recipe().harness()}).substr(0, kDigits);
  };
  tables_.Sql() << fmt::format("INSERT INTO job_methods VALUES ({}, {}, '{}', '{}', {:d})",
                               report.job(), report.rule(), digest(report.spec().base()),
                               digest(report.spec().candidate()), report.spec().is_unaffected());
}

std::map<int64_t, JobMethod> ArchiveTables::Methods(const std::set<int64_t>& jobs) {
  std::map<int64_t, JobMethod> methods;
  if (jobs.empty()) return methods;
  int64_t job = 0;
  JobMethod method;
  int is_unaffected = 0;
  soci::statement select =
      (tables_.Sql().prepare << fmt::format("SELECT * FROM job_methods WHERE job IN ({})",
                                            fmt::join(jobs, ",")),
       into(job), into(method.rule), into(method.base_harness), into(method.candidate_harness),
       into(is_unaffected));
  for (select.execute(); select.fetch();)
    methods[job] = {method.rule, PrintableLine(method.base_harness),
                    PrintableLine(method.candidate_harness), is_unaffected != 0};
  return methods;
}

void ArchiveTables::AddHot(const HotJob& job) {
  tables_.Sql() << fmt::format("INSERT INTO hot_jobs VALUES ({}, {}, {}, {})", job.job,
                               absl::ToUnixMicros(job.submitted), absl::ToUnixMicros(job.settled),
                               job.results);
}

std::vector<HotJob> ArchiveTables::HotJobs() {
  HotJob hot;
  int64_t submitted = 0;
  int64_t settled = 0;
  soci::statement select =
      (tables_.Sql().prepare
           << "SELECT job, submitted_us, settled_us, results FROM hot_jobs ORDER BY 2, 1",
       into(hot.job), into(submitted), into(settled), into(hot.results));
  std::vector<HotJob> all;
  for (select.execute(); select.fetch();) {
    hot.submitted = absl::FromUnixMicros(submitted);
    hot.settled = absl::FromUnixMicros(settled);
    all.push_back(hot);
  }
  return all;
}

bool ArchiveTables::IsHot(int64_t job) {
  int64_t rows = 0;
  tables_.Sql() << "SELECT COUNT(*) FROM hot_jobs WHERE job = :job", into(rows), use(job);
  return rows > 0;
}

void ArchiveTables::RemoveHot(const std::vector<int64_t>& jobs) {
  RemoveAll("hot_jobs", "job", jobs);
}

bool ArchiveTables::Sweep() {
  soci::session& sql = tables_.Sql();
  const auto archived = [](const char* table, int most) {
    return fmt::format(
        "SELECT job FROM {0} WHERE NOT EXISTS (SELECT 1 FROM hot_jobs WHERE hot_jobs.job = "
        "{0}.job) "
        "ORDER BY job LIMIT {1}",
        table, most);
  };
  const auto remove = [&](const std::string& rows) {
    soci::statement statement = (sql.prepare << "DELETE FROM " + rows);
    statement.execute(true);
    return statement.get_affected_rows();
  };
  if (remove("packed_jobs WHERE job IN (" + archived("packed_jobs", kPackedJobsInSweep) + ")") > 0)
    return true;

  int64_t job = 0;
  sql << archived("reports", 1), into(job);
  if (!sql.got_data()) return false;
  const std::string events = fmt::format(
      "events WHERE (job, kind, attempt, sequence) IN (SELECT job, kind, attempt, sequence FROM "
      "events WHERE job = {} LIMIT {})",
      job, kEventsInSweep);
  if (remove(events) == kEventsInSweep) return true;
  for (const char* table : {"specs", "reports"})
    remove(fmt::format("{} WHERE job = {}", table, job));
  return true;
}

bool ArchiveTables::Shrink() {
  soci::session& sql = tables_.Sql();
  if (sql.get_backend_name() != "sqlite3") return false;
  int64_t before = 0;
  int64_t after = 0;
  sql << "PRAGMA freelist_count", into(before);
  // SOCI would take one step of it, which frees one page.
  sqlite_api::sqlite3_exec(static_cast<soci::sqlite3_session_backend*>(sql.get_backend())->conn_,
                           "PRAGMA incremental_vacuum(1000)", nullptr, nullptr, nullptr);
  sql << "PRAGMA freelist_count", into(after);
  return after < before;
}

Backlog ArchiveTables::CountBacklog() {
  Backlog backlog;
  tables_.Sql() << "SELECT COUNT(*), COALESCE(SUM(results), 0), (SELECT COUNT(*) FROM edits) "
                   "FROM hot_jobs",
      into(backlog.jobs), into(backlog.results), into(backlog.edits);
  return backlog;
}

void ArchiveTables::AddPacked(const stored::PackedJob& packed, absl::Time now) {
  const stored::Run& run = packed.run();
  const int64_t job = run.job();
  const Sealed row = Sealed::Of(packed, kPackedJobs.encoding);
  tables_.Sql() << "INSERT INTO packed_jobs VALUES (:job, :body, :checksum)", use(job),
      use(row.body), use(row.checksum);
  AddHot({job, absl::FromUnixMicros(run.submitted_at()), now, run.results()});
}

void ArchiveTables::AddImport(const std::string& key, const ImportReceipt& receipt) {
  tables_.Sql() << "INSERT INTO imports VALUES (:name, :job, :digest)", use(key), use(receipt.job),
      use(receipt.digest);
}

std::optional<ImportReceipt> ArchiveTables::FindImport(const std::string& key) {
  ImportReceipt receipt;
  tables_.Sql() << "SELECT job, digest FROM imports WHERE name = :name", into(receipt.job),
      into(receipt.digest), use(key);
  if (!tables_.Sql().got_data()) return std::nullopt;
  return receipt;
}

int64_t ArchiveTables::AddEdit(const stored::Amendment& amendment) {
  int64_t version = 0;
  tables_.Sql() << "UPDATE archive SET last_edit = last_edit + 1";
  tables_.Sql() << "SELECT last_edit FROM archive", into(version);
  const int64_t job = amendment.job();
  if (amendment.deleted()) {
    // Compaction would never see the damaged edits.
    std::vector<int64_t> sound = {0};
    for (const auto& [earlier, edit] : SelectEdits(fmt::format("job = {}", job)))
      sound.push_back(earlier);
    tables_.Sql() << fmt::format("DELETE FROM edits WHERE job = {} AND version NOT IN ({})", job,
                                 fmt::join(sound, ", "));
    for (const char* table : {"pins", "attachments"})
      tables_.Sql() << fmt::format("DELETE FROM {} WHERE job = {}", table, job);
  }
  const Sealed row = Sealed::Of(amendment);
  tables_.Sql() << "INSERT INTO edits VALUES (:version, :job, :body, :checksum)", use(version),
      use(job), use(row.body), use(row.checksum);
  return version;
}

Edits ArchiveTables::SelectEdits(const std::string& condition) {
  Edits edits;
  stored::Amendment edit;
  SealedRows(tables_, kEdits).Visit(condition, {}, edit, [&](const std::string& version) {
    edits[std::stoll(version)] = edit;
  });
  return edits;
}

Edits ArchiveTables::AllEdits() { return SelectEdits("1 = 1"); }

bool ArchiveTables::IsDeleted(int64_t job) {
  return std::ranges::any_of(SelectEdits(fmt::format("job = {}", job)),
                             [](const auto& edit) { return edit.second.deleted(); });
}

void ArchiveTables::RemoveEdits(const Edits& edits) {
  std::vector<int64_t> versions;
  for (const auto& [version, edit] : edits) versions.push_back(version);
  RemoveAll("edits", "version", versions);
}

std::set<std::pair<int64_t, std::string>> ArchiveTables::JobsAndTexts(const std::string& query) {
  int64_t job = 0;
  std::string text;
  soci::statement select = (tables_.Sql().prepare << query, into(job), into(text));
  std::set<std::pair<int64_t, std::string>> all;
  for (select.execute(); select.fetch();) all.emplace(job, PrintableLine(text));
  return all;
}

void ArchiveTables::Exclude(int64_t job, const std::string& case_name, bool is_excluded) {
  tables_.Sql() << (is_excluded
                        ? "INSERT INTO exclusions VALUES (:job, :name) ON CONFLICT DO NOTHING"
                        : "DELETE FROM exclusions WHERE job = :job AND case_name = :name"),
      use(job), use(case_name);
}

void ArchiveTables::AddAttachment(int64_t job, const v1::Attachment& attachment) {
  const int64_t bytes = attachment.bytes();
  tables_.Sql()
      << "INSERT INTO attachments VALUES (:job, :name, :digest, :bytes) ON CONFLICT DO NOTHING",
      use(job), use(attachment.name()), use(attachment.sha256()), use(bytes);
}

std::vector<v1::Attachment> ArchiveTables::AttachmentsOf(int64_t job) {
  std::string name;
  std::string digest;
  int64_t bytes = 0;
  soci::statement select =
      (tables_.Sql().prepare
           << "SELECT name, digest, bytes FROM attachments WHERE job = :job ORDER BY name",
       into(name), into(digest), into(bytes), use(job));
  std::vector<v1::Attachment> all;
  for (select.execute(); select.fetch();) {
    v1::Attachment& attachment = all.emplace_back();
    attachment.set_name(PrintableLine(name));
    attachment.set_sha256(PrintableLine(digest));
    attachment.set_bytes(bytes);
  }
  return all;
}

}  // namespace bench
