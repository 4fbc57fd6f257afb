#include "controller/store/damage.h"

#include <soci/soci.h>

#include "base/text.h"
#include "controller/store/archive_tables.h"
#include "controller/store/sealed_rows.h"
#include "controller/store/store.h"

namespace bench {
namespace {

constexpr int kRowsInInspection = 200;
constexpr int kMostNotesShown = 100;

absl::Status InspectTable(Store& store, const SealedTable& table, const Cancelled& cancelled) {
  for (int offset = 0;; offset += kRowsInInspection) {
    if (cancelled && cancelled()) return Interrupted();
    ASSIGN_OR_RETURN(const int rows, store.Get([&](Tables& tables) {
      // Any sound body parses as a message without fields.
      v1::Nothing any;
      return SealedRows(tables, table)
          .Visit(fmt::format("1 = 1 ORDER BY {} LIMIT {} OFFSET {}", table.key, kRowsInInspection,
                             offset),
                 {}, any, [](const std::string& /*key*/) {});
    }));
    if (rows < kRowsInInspection) return absl::OkStatus();
  }
}

absl::Status InspectEvents(Store& store, int64_t job) {
  RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
    if (const std::optional<Job> found = tables.FindJob(job)) tables.CheckEventCount(*found);
    return absl::OkStatus();
  }));
  for (const Tables::Events kind : {Tables::Events::kResults, Tables::Events::kLog}) {
    for (std::pair<int, int64_t> after;;) {
      ASSIGN_OR_RETURN(const auto page, store.Get([&](Tables& tables) {
        return tables.EventsAfter(job, kind, after.first, after.second);
      }));
      if (page.empty()) break;
      after = {page.back().attempt, page.back().event.sequence()};
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string Damage::Sentence() const {
  if (job == 0) {
    return fmt::format(
        "{} in the database is damaged, and is passed over. Restore a backup, or remove that row "
        "with SQL.",
        row);
  }
  return fmt::format(
      "job {0} is damaged: {1} in the database can't be read. Restore a backup, or run: benchctl "
      "delete {0}",
      job, row);
}

void DamageNotes::Add(const Damage& damage) {
  const std::string subject = damage.job == 0 ? damage.row : std::to_string(damage.job);
  tables_.Sql() << "INSERT INTO damage VALUES (:subject, :job, :what) ON CONFLICT DO NOTHING",
      soci::use(subject), soci::use(damage.job), soci::use(damage.row);
}

std::vector<std::string> DamageNotes::All() {
  std::vector<Damage> notes;
  Damage note;
  soci::statement select = (tables_.Sql().prepare << "SELECT job, what FROM damage ORDER BY 1, 2",
                            soci::into(note.job), soci::into(note.row));
  for (select.execute(); select.fetch();) notes.push_back(note);
  std::vector<std::string> sentences;
  for (const Damage& damage : notes) {
    if (sentences.size() == kMostNotesShown) {
      sentences.push_back(fmt::format("in all, {} jobs or other rows are damaged.", notes.size()));
      break;
    }
    if (!ArchiveTables(tables_).IsDeleted(damage.job))
      sentences.push_back(PrintableLine(damage.Sentence()));
  }
  return sentences;
}

bool DamageNotes::Clear() {
  soci::statement remove = (tables_.Sql().prepare << "DELETE FROM damage");
  remove.execute(true);
  return remove.get_affected_rows() > 0;
}

absl::Status InspectRows(Store& store, const Cancelled& cancelled) {
  for (const SealedTable* table : kSealedTables)
    RETURN_IF_ERROR(InspectTable(store, *table, cancelled));
  ASSIGN_OR_RETURN(const std::vector<int64_t> jobs,
                   store.Get([](Tables& tables) { return tables.JobsWithEvents(); }));
  for (const int64_t job : jobs) {
    if (cancelled && cancelled()) return Interrupted();
    if (absl::Status read = InspectEvents(store, job); !absl::IsDataLoss(read))
      RETURN_IF_ERROR(read);
  }
  return absl::OkStatus();
}

}  // namespace bench
