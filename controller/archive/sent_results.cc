#include "controller/archive/sent_results.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/utc.h"
#include "controller/archive/packing.h"
#include "flags/measuring.h"
#include "report/pairs_file.h"
#include "report/result_file.h"

namespace bench::archive {
namespace {

absl::StatusOr<PackAs> PackerOfResultFile(const SentResults& sent, absl::Time now) {
  if (!sent.base.empty() || !sent.candidate.empty())
    return BadInput("a result file names its own commit. Leave out base and candidate.");
  ASSIGN_OR_RETURN(ResultFile file, ResultFile::Parse(sent.text));
  file.context.try_emplace("created_at", UtcTextWithMicroseconds(now));
  return PackerOfImport(std::move(file).AsImport(sent.project), sent.sender);
}

absl::StatusOr<PackAs> PackerOfPairFile(const SentResults& sent, absl::Time now) {
  ASSIGN_OR_RETURN(const v1::Settings usual, ReadMeasuring({"", {}}));
  std::vector<v1::Event> events;
  ASSIGN_OR_RETURN(v1::Report report, ReplayPairs("the body", sent.text, usual, &events));
  report.set_sent_by(sent.sender);
  report.set_submitted_at(UtcTextWithMicroseconds(now));
  v1::JobSpec& spec = *report.mutable_spec();
  spec.set_project(sent.project);
  spec.mutable_settings()->clear_scale();
  const auto describe = [](const std::string& commit, const char* unnamed, v1::Side& side) {
    side.set_ref(commit.empty() ? unnamed : commit);
    side.set_commit(commit);
    side.set_trusted(true);
  };
  describe(sent.base, "base", *spec.mutable_base());
  describe(sent.candidate, "candidate", *spec.mutable_candidate());
  stored::Record record;
  *record.mutable_report() = std::move(report);
  for (v1::Event& event : events) {
    event.set_sequence(record.entries_size() + 1);
    *record.add_entries()->mutable_event() = std::move(event);
  }
  return [record = std::move(record)](int64_t job) mutable {
    record.mutable_report()->set_job(job);
    return Pack(record, {});
  };
}

}  // namespace

absl::StatusOr<Receipt> StoreSent(Store& store, const SentResults& sent, absl::Time now) {
  const bool has_pairs = sent.text.find(R"("base_ms")") != std::string::npos &&
                         sent.text.find(R"("schema_version")") == std::string::npos;
  ASSIGN_OR_RETURN(const PackAs pack,
                   has_pairs ? PackerOfPairFile(sent, now) : PackerOfResultFile(sent, now));
  const std::string digest = ContentKey({sent.base, sent.candidate, sent.text});
  const std::string key =
      ContentKey({"sent", Lowercase(sent.project), sent.key.empty() ? digest : sent.key});
  ASSIGN_OR_RETURN(const Receipt receipt, StoreOnce(store, key, digest, pack, now));
  if (!receipt.conflicts) return receipt;
  return absl::AlreadyExistsError(fmt::format(
      "that Idempotency-Key belongs to job {}, which has other content. Use another key.",
      receipt.job));
}

}  // namespace bench::archive
