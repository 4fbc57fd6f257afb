#pragma once

#include <set>

#include "controller/store/sealed_rows.h"
#include "proto/archive.pb.h"

namespace bench {

namespace stored = v1::archive;

struct ArchiveState {
  std::string dataset;
  int64_t generation = 0;  // Rises with each change to the parts.
  absl::Time maintained;
  std::string maintenance_error;  // Of a later run than that.
};

// A job that has ended, and that is in no part yet.
struct HotJob {
  int64_t job = 0;
  absl::Time submitted;
  absl::Time settled;  // When it ended, or was imported.
  int64_t results = 0;
};

// How a job was measured. The archive's files have no columns for it, so it stays here.
struct JobMethod {
  int rule = 0;
  std::string base_harness;  // Digests of the files and the command.
  std::string candidate_harness;
  bool is_unaffected = false;  // As in its spec.
};

struct Backlog {
  int64_t jobs = 0;
  int64_t results = 0;
  int64_t edits = 0;
};

struct ImportReceipt {
  int64_t job = 0;
  std::string digest;
};

// By version.
using Edits = std::map<int64_t, stored::Amendment>;
// Results that are out of history, each as a job and a case.
using Exclusions = std::set<std::pair<int64_t, std::string>>;

// What the database knows of the archive, within one transaction. These calls throw, as those of
// Tables do.
class ArchiveTables {
 public:
  explicit ArchiveTables(Tables& tables) : tables_(tables) {}

  // The first call names the dataset.
  ArchiveState State();
  void AdvanceGeneration();
  void NoteMaintenance(absl::Time time);
  void NoteMaintenanceError(const std::string& message);

  // Clears `are_all` if a damaged row was passed over.
  std::vector<stored::Part> Parts(bool& are_all);
  void PutPart(const stored::Part& part);
  // Like every Remove, it throws unless there were exactly those rows.
  void RemovePart(const std::string& name);

  void AddMethod(const v1::Report& report);
  // Of those of the jobs that have one.
  std::map<int64_t, JobMethod> Methods(const std::set<int64_t>& jobs);

  void AddHot(const HotJob& job);
  // By the time of submission.
  std::vector<HotJob> HotJobs();
  bool IsHot(int64_t job);
  // From then on, nothing reads the jobs' specs, events, report or packed rows here.
  void RemoveHot(const std::vector<int64_t>& jobs);
  // Frees some of the room that those take. Returns whether there may be more.
  bool Sweep();
  // Gives some free room back to the file system. Returns whether there may be more.
  bool Shrink();
  Backlog CountBacklog();

  // A job that never went through the queue. It is hot too.
  void AddPacked(const stored::PackedJob& packed, absl::Time now);
  // As stored, so that the caller can open it outside the transaction.
  std::optional<Sealed> FindPacked(int64_t job) {
    return SealedRows(tables_, kPackedJobs).OfJob(job);
  }
  void AddImport(const std::string& key, const ImportReceipt& receipt);
  std::optional<ImportReceipt> FindImport(const std::string& key);

  // Gives its version.
  int64_t AddEdit(const stored::Amendment& amendment);
  Edits AllEdits();
  // Until compaction, after which nothing is known of the job.
  bool IsDeleted(int64_t job);
  void RemoveEdits(const Edits& edits);

  void Exclude(int64_t job, const std::string& case_name, bool is_excluded);
  Exclusions AllExclusions() { return JobsAndTexts("SELECT job, case_name FROM exclusions"); }
  Exclusions ExclusionsOf(int64_t job) {
    return JobsAndTexts("SELECT job, case_name FROM exclusions WHERE job = " + std::to_string(job));
  }

  void AddAttachment(int64_t job, const v1::Attachment& attachment);
  std::vector<v1::Attachment> AttachmentsOf(int64_t job);
  // Each as a job and a digest.
  std::set<std::pair<int64_t, std::string>> AttachedFiles() {
    return JobsAndTexts("SELECT job, digest FROM attachments");
  }

 private:
  std::set<std::pair<int64_t, std::string>> JobsAndTexts(const std::string& query);
  Edits SelectEdits(const std::string& condition);
  void RemoveAll(const char* table, const char* column, const std::vector<int64_t>& keys);

  Tables& tables_;
};

}  // namespace bench
