#include "controller/archive/run_rows.h"

#include <absl/time/time.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "base/digest.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/document.h"
#include "report/phrases.h"
#include "security/preflight/machine.h"

namespace bench::archive {
namespace {

// Parquet reads no fewer than 2,048 rows, so this bounds what one look-up decompresses.
constexpr size_t kPieceBytes = 4096;
constexpr int kBitsWithinCase = 40;

uint64_t FirstBits(const std::string& hex, int bits) {
  return std::stoull(hex.substr(0, 16), nullptr, 16) >> (64 - bits);
}

void DescribeSides(const v1::JobSpec& spec, stored::Run& run) {
  constexpr int64_t kMicroseconds = 1'000'000;
  const v1::Side& base = spec.base();
  run.set_base_ref(base.ref());
  run.set_base_commit(base.commit());
  run.set_base_subject(base.subject());
  run.set_base_trusted(base.trusted());
  if (base.committed_unix_seconds() > 0)
    run.set_base_committed_at(base.committed_unix_seconds() * kMicroseconds);
  if (!spec.has_candidate()) return;
  const v1::Side& candidate = spec.candidate();
  run.set_candidate_ref(candidate.ref());
  run.set_candidate_commit(candidate.commit());
  run.set_candidate_subject(candidate.subject());
  run.set_candidate_trusted(candidate.trusted());
  if (candidate.committed_unix_seconds() > 0)
    run.set_candidate_committed_at(candidate.committed_unix_seconds() * kMicroseconds);
}

}  // namespace

std::string CanonicalBytes(const google::protobuf::Message& message) {
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coder(&stream);
    coder.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coder);
  }
  return bytes;
}

uint64_t Checksum(const google::protobuf::Message& row) {
  return FirstBits(Sha256(row.SerializeAsString()), 64);
}

std::pair<int64_t, int64_t> SeriesRange(const std::string& case_name) {
  const auto first =
      static_cast<int64_t>(FirstBits(Sha256(case_name), 63 - kBitsWithinCase) << kBitsWithinCase);
  return {first, first | ((int64_t{1} << kBitsWithinCase) - 1)};
}

int64_t SeriesId(const stored::Series& common, const stored::Series& own, int rule) {
  std::string key =
      ContentKey({common.project(), own.case_name(), own.case_version(), common.scale(),
                  common.backend(), common.fixtures(), common.machine(), own.toolchain()});
  if (rule >= 2) key = ContentKey({key, "memory of the work"});
  if (rule >= 3) key = ContentKey({key, "memory between the marks"});
  return SeriesRange(own.case_name()).first + static_cast<int64_t>(FirstBits(key, kBitsWithinCase));
}

void DescribeJob(const v1::Report& report, stored::PackedJob& packed) {
  const v1::JobSpec& spec = report.spec();
  stored::Run& run = *packed.mutable_run();
  run.set_job(report.job());
  run.set_project(spec.project());
  run.set_kind(spec.is_of_dependencies() ? kDependenciesKind
                                         : Lowercase(v1::JobKind_Name(spec.kind())));
  run.set_state(Word(report.state()));
  absl::Time submitted;
  absl::ParseTime(absl::RFC3339_full, report.submitted_at(), &submitted, nullptr);
  run.set_submitted_at(absl::ToUnixMicros(submitted));
  run.set_runner(report.runner());
  run.set_summary(WithoutMarks(Headline(report)));
  run.set_regressions(
      static_cast<int>(std::ranges::count_if(report.cases(), &v1::CaseReport::regression)));
  DescribeSides(spec, run);

  stored::Series& common = *packed.mutable_common();
  common.set_project(spec.project());
  common.set_scale(spec.settings().scale());
  common.set_backend(DescribeBackend(spec.settings()));
  common.set_fixtures(report.fixtures().digest());
  common.set_machine(MachineType(report.machine()));
  if (report.sent_by().empty()) return;
  // So it is in no series of a runner's, and no verdict on a branch rests on it.
  run.set_kind(kSent);
  common.set_fixtures(kSent);
}

void AddPieces(const stored::Record& record, bool is_log, stored::PackedJob& packed) {
  const std::string bytes = CanonicalBytes(record);
  for (size_t start = 0; start < bytes.size(); start += kPieceBytes) {
    stored::Piece& piece = *packed.add_pieces();
    piece.set_is_log(is_log);
    piece.set_job(packed.run().job());
    piece.set_number(static_cast<int>(start / kPieceBytes));
    piece.set_data(bytes.substr(start, kPieceBytes));
  }
}

absl::StatusOr<stored::Record> JoinPieces(const stored::PackedJob& packed, bool is_log) {
  std::string bytes;
  for (const stored::Piece& piece : packed.pieces()) {
    if (piece.is_log() == is_log) bytes += piece.data();
  }
  stored::Record record;
  if (record.ParseFromString(bytes) && (is_log || record.has_report())) return record;
  return absl::DataLossError(fmt::format(
      "the record of job {} is damaged. Run: benchctl archive audit", packed.run().job()));
}

void Seal(stored::PackedJob& packed) {
  uint64_t sum = 0;
  for (const stored::Result& result : packed.results()) sum += Checksum(result);
  for (const stored::Piece& piece : packed.pieces()) sum += Checksum(piece);
  packed.mutable_run()->set_results(packed.results_size());
  packed.mutable_run()->set_checksum(sum);
}

}  // namespace bench::archive
