// Rows that hold a message as text, with a checksum. Most changed bytes would still parse, and
// could turn a sample or a verdict into another.
#pragma once

#include <array>

#include "controller/store/tables.h"

namespace bench {

// SOCI has no binary type that works on both databases, so the bulky messages go as Base64.
enum class Encoding { kJson, kBase64 };

struct Sealed {
  static Sealed Of(std::string body);
  static Sealed Of(const google::protobuf::Message& message, Encoding encoding = Encoding::kJson);

  bool IsIntact() const;
  // Returns whether it is intact and parses.
  bool Open(google::protobuf::Message& message, Encoding encoding = Encoding::kJson) const;

  std::string body;
  int64_t checksum = 0;  // 0 in a row from before schema 5.
};

struct SealedTable {
  const char* name;
  const char* key;
  const char* part_of_job = nullptr;  // If it has the column `job`: what a row is to that job.
  Encoding encoding = Encoding::kJson;
};

inline constexpr SealedTable kSpecs{"specs", "job", "its request"};
inline constexpr SealedTable kReports{"reports", "job", "its report"};
inline constexpr SealedTable kPackedJobs{"packed_jobs", "job", "its results", Encoding::kBase64};
inline constexpr SealedTable kEdits{"edits", "version", "a note, correction or deletion"};
inline constexpr SealedTable kParts{"archive_parts", "name"};
inline constexpr SealedTable kWatches{"watches", "project"};
inline constexpr SealedTable kChanges{"changes", "id"};
inline constexpr SealedTable kBisections{"bisections", "id"};
inline constexpr SealedTable kGithubRecords{"github_records", "id"};
inline constexpr std::array kSealedTables = {&kSpecs,   &kReports,    &kPackedJobs,
                                             &kEdits,   &kParts,      &kWatches,
                                             &kChanges, &kBisections, &kGithubRecords};

// Reads one such table, within one transaction. A damaged row is noted, and passed over. A
// `condition` has a placeholder for each of `texts`.
class SealedRows {
 public:
  SealedRows(Tables& tables, const SealedTable& table) : tables_(tables), table_(table) {}

  // Reads each sound row into `record`, and calls `take` with its key. Counts all rows.
  int Visit(const std::string& condition, const std::vector<std::string>& texts,
            google::protobuf::Message& record, const std::function<void(const std::string&)>& take);

  template <typename Record>
  std::vector<Record> All(const std::string& condition,
                          const std::vector<std::string>& texts = {}) {
    std::vector<Record> found;
    Record record;
    Visit(condition, texts, record,
          [&](const auto& /*key*/) { found.push_back(std::move(record)); });
    return found;
  }

  template <typename Record>
  std::optional<Record> First(const std::string& condition,
                              const std::vector<std::string>& texts = {}) {
    std::vector<Record> found = All<Record>(condition, texts);
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  // The job's one row, unopened.
  std::optional<Sealed> OfJob(int64_t job);
  // To throw, if that row is missing or does not open.
  DamagedRow DamageOf(int64_t job) { return tables_.Note({job, table_.part_of_job}); }

 private:
  Tables& tables_;
  const SealedTable& table_;
};

}  // namespace bench
