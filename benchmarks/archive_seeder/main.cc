// archive-seeder DATABASE imports|comparisons RESULTS
//
// Fills a database with hot results for benchmarks/archive.py, through the controller's own code. A
// job has 100 results of 10 samples, from 5 ms to 5 s with 2% noise. There are enough machine types
// to give each series 2,000 points, and the jobs span three years at most.
#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include <random>

#include "analysis/rule.h"
#include "base/digest.h"
#include "base/utc.h"
#include "controller/archive/imports.h"
#include "controller/archive/run_rows.h"
#include "controller/archive/samples.h"
#include "controller/jobs/assemble_report.h"
#include "controller/queue/queue.h"
#include "flags/command_line.h"

namespace bench {
namespace {

constexpr int kResultsInJob = 100;
constexpr int kSamples = 10;
constexpr int kPointsInSeries = 2000;
constexpr int kJobsInTransaction = 100;

// Saves a flush of the disk for each job.
class OpenTransaction final : public Store {
 public:
  explicit OpenTransaction(Tables& tables) : tables_(tables) {}
  absl::Status Transact(const std::function<absl::Status(Tables&)>& work) override {
    return work(tables_);
  }

 private:
  Tables& tables_;
};

std::string CaseName(int index) { return fmt::format("merge_upsert_variant_{:02}", index); }
std::string Commit(int job) { return Sha256(std::to_string(job)).substr(0, 40); }

class Seeder {
 public:
  explicit Seeder(int jobs)
      : machines_(std::max(1, jobs / kPointsInSeries)),
        between_jobs_(std::min(absl::Minutes(10), absl::Hours(3 * 365 * 24) / jobs)) {}

  // As delta-rs-benchmarking writes them: nanoseconds, through seconds, in a double.
  absl::Status AddImport(Store& store, int job) {
    if (job >= machines_)
      return store.Transact([&](Tables& tables) { return AddCopy(tables, job); });
    stored::ImportRequest request;
    stored::ImportedRun& run = *request.add_runs();
    run.set_project("delta-rs");
    run.mutable_context()->insert({{"label", "main"},
                                   {"git_sha", Commit(job)},
                                   {"created_at", UtcTextWithMicroseconds(TimeOf(job))},
                                   {"host", "runner"},
                                   {"cpu_model", Cpu(job)},
                                   {"suite", "all"},
                                   {"scale", "sf1"}});
    for (int index = 0; index < kResultsInJob; ++index) {
      stored::ImportedRun::Case& listed = *run.add_cases();
      listed.set_name(CaseName(index));
      for (int i = 0; i < kSamples; ++i) {
        v1::Sample& sample = *listed.add_samples();
        sample.set_elapsed_ms(ImportedTime(index));
        (*sample.mutable_metrics())["rows_processed"] = 10000 + index;
      }
    }
    return archive::Import(store, request, TimeOf(job)).status();
  }

  // As an agent sends them, with our harnesses' microseconds, a log, locks and a signature.
  absl::Status AddComparison(Store& store, int job) {
    Queue queue(store, {}, AssembleReport, [](std::string_view /*line*/) {});
    RETURN_IF_ERROR(queue.Add({Spec(job)}, TimeOf(job)).status());
    const Identity runner{Role::kRunner, "runner"};
    v1::RunnerState state;
    state.set_session("seeder");
    ASSIGN_OR_RETURN(const v1::RunnerOrder order, queue.Synchronize(runner, state, TimeOf(job)));
    *state.mutable_attempt() = order.attempt();
    AddEvents(state);
    return queue.Synchronize(runner, state, TimeOf(job)).status();
  }

 private:
  std::string Cpu(int job) const { return fmt::format("Example CPU {}", job % machines_); }
  absl::Time TimeOf(int job) const {
    return absl::FromUnixSeconds(1'704'067'200) + between_jobs_ * job;
  }

  double Milliseconds(int index, int cases) {
    return 5 * std::pow(1000, index / (cases - 1.0)) * std::exp(0.02 * normal_(random_));
  }

  double ImportedTime(int index) {
    return std::round(Milliseconds(index, kResultsInJob) * 1e6) / 1e9 * 1e3;
  }

  // The rows of that machine's first import, with new samples. It is ten times as quick.
  absl::Status AddCopy(Tables& tables, int job) {
    stored::PackedJob packed;
    if (!ArchiveTables(tables).FindPacked(1 + job % machines_)->Open(packed, kPackedJobs.encoding))
      return Failure("an import is damaged");
    ASSIGN_OR_RETURN(stored::Record record, archive::JoinPieces(packed, /*is_log=*/false));
    v1::Report& report = *record.mutable_report();
    report.set_job(tables.NewJobId());
    report.set_submitted_at(UtcTextWithMicroseconds(TimeOf(job)));
    report.mutable_spec()->mutable_base()->set_commit(Commit(job));
    packed.mutable_run()->set_job(report.job());
    packed.mutable_run()->set_submitted_at(absl::ToUnixMicros(TimeOf(job)));
    packed.mutable_run()->set_base_commit(Commit(job));
    packed.clear_pieces();
    archive::AddPieces(record, /*is_log=*/false, packed);
    v1::Process process;
    while (process.samples_size() < kSamples) process.add_samples();
    for (int index = 0; stored::Result & result : *packed.mutable_results()) {
      for (v1::Sample& sample : *process.mutable_samples())
        sample.set_elapsed_ms(ImportedTime(index));
      stored::Result fresh;
      archive::PackProcesses({&process}, fresh);
      result.set_job(report.job());
      result.mutable_samples_us()->Swap(fresh.mutable_samples_us());
      result.mutable_extra_ns()->Swap(fresh.mutable_extra_ns());
      result.mutable_extra_ms()->Swap(fresh.mutable_extra_ms());
      ++index;
    }
    archive::Seal(packed);
    ArchiveTables(tables).AddPacked(packed, TimeOf(job));
    ArchiveTables(tables).AddImport(RandomKey(), {report.job(), RandomKey()});
    return absl::OkStatus();
  }

  v1::JobSpec Spec(int job) const {
    v1::JobSpec spec;
    spec.set_project("delta-rs");
    spec.mutable_settings()->set_scale("sf1");
    spec.mutable_settings()->set_max_pairs(40);
    spec.mutable_settings()->set_noise_threshold(0.05);
    for (v1::Side* side : {spec.mutable_base(), spec.mutable_candidate()}) {
      side->set_ref("main");
      side->set_tree(Commit(-job));
      side->set_committed_unix_seconds(absl::ToUnixSeconds(TimeOf(job)));
      side->set_subject(fmt::format("Make change {}", job));
      side->set_commit(Commit(job++));
      side->set_trusted(true);
    }
    return spec;
  }

  void AddPair(int index, int cases, v1::Pair& pair) {
    pair.set_case_name(CaseName(index));
    for (v1::Process* side : {pair.mutable_base(), pair.mutable_candidate()}) {
      side->set_peak_bytes(4096 * std::llround(40000 * std::exp(0.01 * normal_(random_))));
      for (int i = 0; i < kSamples / 2; ++i) {
        v1::Sample& sample = *side->add_samples();
        sample.set_elapsed_ms(std::round(Milliseconds(index, cases) * 1e3) / 1e3);
        (*sample.mutable_metrics())["rows_processed"] = 10000 + index;
      }
    }
  }

  void AddEvents(v1::RunnerState& state) {
    constexpr int kCases = kResultsInJob / 2;
    double seconds = 0;
    const auto next = [&]() -> v1::Event& {
      v1::Event& event = *state.add_events();
      event.set_sequence(state.events_size());
      event.set_at_seconds(seconds += std::ceil(1024 * std::exp(normal_(random_))) / 1024);
      return event;
    };
    (*next().mutable_machine()->mutable_facts())["cpu_model"] = Cpu(0);
    std::string lock = "rustc 1.95.0\n";
    for (int crate = 0; crate < 500; ++crate) lock += Commit(crate).substr(0, 10) + " 1.2.3\n";
    for (const bool of_candidate : {false, true}) {
      next().set_log("[build] Compiling deltalake-core\n[build] Finished in " +
                     std::to_string(seconds) + " s\n");
      v1::Build& build = *next().mutable_build();
      build.set_of_candidate(of_candidate);
      build.set_manifest(lock);
      build.set_digest(Sha256(RandomKey()));
    }
    v1::CaseList& selection = *next().mutable_selection();
    selection.set_rule(kNewestRule);
    for (int index = 0; index < kCases; ++index) {
      selection.add_cases()->set_name(CaseName(index));
      v1::CaseTrials& trials = *next().mutable_trials();
      trials.set_case_name(CaseName(index));
      trials.mutable_base()->add_result_hashes(Sha256(CaseName(index)));
      *trials.mutable_candidate() = trials.base();
    }
    for (int pair = 0; pair < 2 * kCases; ++pair)
      AddPair(pair % kCases, kCases, *next().mutable_pair());
    v1::Event& last = next();
    last.mutable_ending();
    last.mutable_signature()->set_value(Sha256(RandomKey()) + Sha256(RandomKey()));
  }

  int machines_;
  absl::Duration between_jobs_;
  std::mt19937_64 random_{2026};
  std::normal_distribution<> normal_;
};

absl::Status Main(const std::vector<std::string>& words) {
  int results = 0;
  if (words.size() != 3 || !absl::SimpleAtoi(words[2], &results) || results < kResultsInJob)
    return BadInput("usage: archive-seeder DATABASE imports|comparisons RESULTS");
  ASSIGN_OR_RETURN(const auto store, Store::Open(words[0]));
  const int jobs = results / kResultsInJob;
  Seeder seeder(jobs);
  const auto add = words[1] == "imports" ? &Seeder::AddImport : &Seeder::AddComparison;
  for (int first = 0; first < jobs; first += kJobsInTransaction) {
    RETURN_IF_ERROR(store->Transact([&](Tables& tables) {
      OpenTransaction within(tables);
      for (int job = first; job < std::min(jobs, first + kJobsInTransaction); ++job)
        RETURN_IF_ERROR((seeder.*add)(within, job));
      // So that the controller waits for the benchmark's own `archive run`.
      ArchiveTables(tables).NoteMaintenance(absl::Now());
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::ExitStatus("archive-seeder", bench::Main({argv + 1, argv + argc}));
}
