#include "controller/archive/audit.h"

#include <unordered_map>

#include "base/text.h"
#include "controller/archive/run_rows.h"

namespace bench::archive {
namespace {

constexpr int kMostProblems = 100;

struct Tally {
  int runs = 0;
  int64_t results_missing = 0;
  uint64_t checksum_missing = 0;
  int64_t samples = 0;
};

void Note(const std::string& problem, stored::Findings& findings) {
  if (findings.problems_size() < kMostProblems) findings.add_problems(Printable(problem));
}

absl::StatusOr<std::unordered_map<int64_t, Tally>> TallyRows(Snapshot& snapshot) {
  std::unordered_map<int64_t, Tally> jobs;
  stored::Run run;
  RETURN_IF_ERROR(
      snapshot.sql->Read("SELECT job, results, checksum FROM " + snapshot.Stored("runs"), run, [&] {
        jobs[run.job()] = {jobs[run.job()].runs + 1, run.results(), run.checksum()};
        return absl::OkStatus();
      }));
  stored::Result result;
  RETURN_IF_ERROR(snapshot.sql->Read("FROM " + snapshot.Stored("results"), result, [&] {
    Tally& tally = jobs[result.job()];
    --tally.results_missing;
    tally.checksum_missing -= Checksum(result);
    tally.samples += result.samples_us_size();
    return absl::OkStatus();
  }));
  stored::Piece piece;
  RETURN_IF_ERROR(snapshot.sql->Read("FROM " + snapshot.Stored("records"), piece, [&] {
    jobs[piece.job()].checksum_missing -= Checksum(piece);
    return absl::OkStatus();
  }));
  return jobs;
}

absl::Status CheckRows(Snapshot& snapshot, stored::Findings& findings) {
  ASSIGN_OR_RETURN(auto jobs, TallyRows(snapshot));
  for (const auto& [job, tally] : jobs) {
    if (tally.runs != 1) {
      Note(fmt::format("job {} is listed {} times.", job, tally.runs), findings);
    } else if (tally.results_missing != 0 || tally.checksum_missing != 0) {
      Note(fmt::format("the rows of job {} are not those that were packed.", job), findings);
    }
  }
  ASSIGN_OR_RETURN(
      const int64_t unlisted,
      snapshot.sql->Number(fmt::format("SELECT count(*) FROM {} ANTI JOIN {} ON series = id",
                                       snapshot.Stored("results"), snapshot.Stored("series"))));
  if (unlisted > 0) Note("no series is listed for " + Count(unlisted, "result") + ".", findings);

  uint64_t checksum = 0;
  stored::Run run;
  RETURN_IF_ERROR(
      snapshot.sql->Read("SELECT job, results, checksum FROM " + snapshot.Runs(), run, [&] {
        findings.set_jobs(findings.jobs() + 1);
        findings.set_results(findings.results() + run.results());
        findings.set_samples(findings.samples() + jobs[run.job()].samples);
        checksum += run.checksum();
        return absl::OkStatus();
      }));
  findings.set_checksum(fmt::format("{:016x}", checksum));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<stored::Findings> Audit(Dataset& dataset, const Cancelled& cancelled) {
  stored::Findings findings;
  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  findings.set_files(std::ssize(manifest->Paths()));
  RETURN_IF_ERROR(dataset.InspectFiles(cancelled));
  ASSIGN_OR_RETURN(auto writing, dataset.AwaitWriter(cancelled));
  RETURN_IF_ERROR(dataset.InspectRows(cancelled));
  writing.unlock();
  ASSIGN_OR_RETURN(Snapshot snapshot, dataset.Read(cancelled));
  for (const std::string& damage : snapshot.damage) Note(damage, findings);
  RETURN_IF_ERROR(CheckRows(snapshot, findings));
  return findings;
}

}  // namespace bench::archive
