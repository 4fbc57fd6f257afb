#include "agent/job_runner.h"

#include <gnu/libc-version.h>

#include <set>

#include "agent/health.h"
#include "agent/measure/measurement.h"
#include "agent/measure/memory_sweep.h"
#include "agent/measure/page_cache.h"
#include "agent/measure/store_prefix.h"
#include "agent/profile/explain.h"
#include "agent/profile/perf.h"
#include "analysis/rule.h"
#include "analysis/selection.h"
#include "base/folders.h"
#include "base/pause.h"
#include "base/text.h"
#include "security/mode/job_gate.h"
#include "security/preflight/machine.h"
#include "security/preflight/preflight.h"
#include "security/preflight/processes.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

CheckPlan PlanFor(const JobContext& job, CheckPlan own) {
  own.Add(job.settings().checks());
  return own;
}

// Where a build lies in memory must not tell the sides apart. With variables of their own, they may
// run different files of one build.
void DropIfDifferent(const v1::Work& work, const BuiltSide& base, const BuiltSide& candidate) {
  if (base.out != candidate.out || !work.base_env().empty() || !work.candidate_env().empty()) {
    for (const BuiltSide* side : {&base, &candidate}) DropFromPageCache(side->out);
  }
  if (base.added && candidate.added) DropIfDifferent(work, *base.added, *candidate.added);
}

class JobRunner {
 public:
  JobRunner(const JobContext& job, const RunnerSetup& setup, const Cache& cache)
      : job_(job), setup_(setup), cache_(cache), preflight_(PlanFor(job, setup.checks)) {}

  absl::Status Run() {
    if (!job_.settings().storage_backend().empty()) {
      ASSIGN_OR_RETURN(store_, setup_.is_embedded ? JobStore::ForOwnUser(job_.spec, setup_.state)
                                                  : JobStore::Granted(job_.spec, setup_.storage));
      ASSIGN_OR_RETURN(TemporaryFolder scratch, cache_.NewFolder());
      RETURN_IF_ERROR(store_->PrepareTls(std::move(scratch)));
    }
    ASSIGN_OR_RETURN(const Surroundings surroundings,
                     Surroundings::Prepare(job_.spec, cache_, setup_.state));
    RETURN_IF_ERROR(LockMachine(FileLock::Mode::kShared));
    RETURN_IF_ERROR(CheckMachine(/*after_measuring=*/false));
    if (job_.spec.kind() == v1::EXPLAIN) RETURN_IF_ERROR(CheckSampling());
    Builder builder(job_, cache_, setup_.limits);
    ASSIGN_OR_RETURN(const Builder::Sides built, builder.BuildSides());
    const Harness base(job_, cache_, surroundings, built.base);
    std::optional<Harness> candidate;
    if (built.candidate) candidate.emplace(job_, cache_, surroundings, *built.candidate);

    if (job_.spec.kind() == v1::EXPLAIN) {
      // For the same fixtures as the comparison had.
      ASSIGN_OR_RETURN(selected_, base.List());
      selected_ = SelectCases(selected_, job_.settings(), v1::COMPARE).value_or(selected_);
    } else if (job_.spec.kind() != v1::DATA) {
      RETURN_IF_ERROR(Select(base, candidate));
    }
    if (job_.spec.kind() == v1::LIST) return absl::OkStatus();
    if (job_.spec.kind() == v1::DATA)
      return PrepareFixtures(base, job_.settings().scale()).status();
    if (job_.spec.kind() == v1::MEMORY) {
      RETURN_IF_ERROR(LockMachine(FileLock::Mode::kExclusive));
      RETURN_IF_ERROR(SweepMemory(job_, base, selected_));
    } else {
      RETURN_IF_ERROR(Measure(base, candidate));
    }
    return CheckMachine(/*after_measuring=*/true);
  }

 private:
  // With an object store, they go to that folder there too.
  absl::StatusOr<fs::path> PrepareFixtures(const Harness& base, const std::string& stored) {
    ASSIGN_OR_RETURN(v1::Fixtures fixtures, base.Fixtures(selected_));
    if (store_) {
      RETURN_IF_ERROR(base.Upload(fixtures.folder(), *store_, stored));
      fixtures.set_url(store_->Url(stored));
    }
    job_.journal.Record([&](v1::Event& event) { *event.mutable_fixtures() = fixtures; });
    return fixtures.folder();
  }

  absl::Status Measure(const Harness& base, const std::optional<Harness>& candidate) {
    Stage stage;
    std::unique_ptr<StorePrefix> prefix;
    if (store_) {
      ASSIGN_OR_RETURN(prefix, StorePrefix::Claim(job_, cache_, *store_, base));
      stage = {.store = &*store_, .prefix = prefix->folder()};
    }
    ASSIGN_OR_RETURN(stage.fixtures, PrepareFixtures(base, stage.StoredFixtures()));
    RETURN_IF_ERROR(LockMachine(FileLock::Mode::kExclusive));
    if (!candidate) return MeasureOneSide(job_, base.On(stage), selected_);
    if (job_.spec.kind() == v1::EXPLAIN)
      return ExplainTargets(job_, cache_, base, *candidate, stage);
    DropIfDifferent(job_.spec.work(), base.built(), candidate->built());
    return MeasureBothSides(job_, base.On(stage), candidate->On(stage), selected_, BlankTrials());
  }

  absl::Status CheckMachine(bool after_measuring) {
    v1::CheckList list = preflight_.Run();
    list.set_after_measuring(after_measuring);
    job_.journal.Record([&](v1::Event& event) { *event.mutable_checks() = list; });
    const absl::Status passed = RequirePassed(list);
    // The next attempt waits for that program, and measures again.
    return passed.ok() || !IsLaptop() ? passed : Outage("{}", Message(passed));
  }

  // A machine that is asked for no more than the default check is one that people also work on.
  bool IsLaptop() const {
    const CheckPlan& plan = preflight_.plan();
    return setup_.is_embedded && plan.run_modes.empty() && !plan.no_public_ipv4 &&
           plan.egress_hashes.empty();
  }

  absl::Status WaitForForbiddenProcesses() {
    for (const Stopwatch waited;;) {
      const auto found = FindProcesses(preflight_.plan().forbidden_processes);
      if (!found.ok() || found->empty()) return absl::OkStatus();
      const std::string names = Shorten(PrintableLine(Join(*found, ", ")), 200);
      if (waited.Seconds() > job_.settings().step_timeout_seconds()) {
        return Refusal(fmt::format(
            "{} would disturb the measurement, and did not end within {:g} s (see --timeout).",
            names, job_.settings().step_timeout_seconds()));
      }
      job_.journal.SetProgress("waiting for " + names + " to end",
                               "it would disturb the measurement");
      RETURN_IF_ERROR(Pause(0.25, job_.cancelled));
    }
  }

  absl::Status LockMachine(FileLock::Mode mode) {
    machine_lock_.reset();
    ASSIGN_OR_RETURN(machine_lock_, FileLock::Wait(setup_.machine_lock, mode, [&] {
                       job_.journal.SetProgress("waiting", "another job is using this machine");
                       return job_.cancelled();
                     }));
    if (IsLaptop()) RETURN_IF_ERROR(WaitForForbiddenProcesses());
    job_.journal.SetProgress("preparing", "");
    return absl::OkStatus();
  }

  // The base's cases, then those that only the candidate has.
  absl::Status Select(const Harness& base, const std::optional<Harness>& candidate) {
    ASSIGN_OR_RETURN(std::vector<v1::Case> cases, base.List());
    for (const v1::Case& listed : cases) base_names_.insert(listed.name());
    if (candidate) {
      ASSIGN_OR_RETURN(const std::vector<v1::Case> others, candidate->List());
      std::map<std::string, std::string> versions;
      for (const v1::Case& listed : others) {
        candidate_names_.insert(listed.name());
        versions[listed.name()] = listed.version();
        if (!base_names_.contains(listed.name())) cases.push_back(listed);
      }
      for (v1::Case& listed : cases) {
        const auto other = versions.find(listed.name());
        if (other != versions.end() && other->second != listed.version())
          listed.set_candidate_version(other->second);
      }
    }
    ASSIGN_OR_RETURN(selected_, SelectCases(std::move(cases), job_.settings(), job_.spec.kind()));
    if (store_ && store_->is_metered()) {
      for (v1::Case& listed : selected_)
        listed.mutable_costs()->Add(kStoreMetrics.begin(), kStoreMetrics.end());
    }
    job_.journal.Record([&](v1::Event& event) {
      event.mutable_selection()->mutable_cases()->Add(selected_.begin(), selected_.end());
      if (const int rule = RuleAskedBy(job_.settings()); rule > 1)
        event.mutable_selection()->set_rule(rule);
      if (job_.part.count() > 1) *event.mutable_selection()->mutable_part() = job_.part;
    });
    return absl::OkStatus();
  }

  std::vector<v1::CaseTrials> BlankTrials() const {
    std::vector<v1::CaseTrials> all;
    for (const v1::Case& listed : selected_) {
      const auto presence = [&](const std::set<std::string>& names) {
        return names.contains(listed.name()) ? v1::Trial::WORKED : v1::Trial::ABSENT;
      };
      v1::CaseTrials& trials = all.emplace_back();
      trials.set_case_name(listed.name());
      trials.mutable_base()->set_result(presence(base_names_));
      trials.mutable_candidate()->set_result(presence(candidate_names_));
    }
    return all;
  }

  const JobContext& job_;
  const RunnerSetup& setup_;
  const Cache& cache_;
  Preflight preflight_;
  std::optional<JobStore> store_;
  std::optional<FileLock> machine_lock_;
  std::set<std::string> base_names_;
  std::set<std::string> candidate_names_;
  std::vector<v1::Case> selected_;
};

v1::Machine DescribeOwnMachine(const RunnerSetup& setup) {
  v1::Machine machine = DescribeMachine();
  machine.set_clock_skew_seconds(setup.clock_skew_seconds);
  auto& facts = *machine.mutable_facts();
  if (const std::string cpus = DescribeCpus(setup.limits); !cpus.empty())
    facts["pinned_cpus"] = cpus;
  // agent.yaml may name another marker than the variables do.
  if (const auto marker = setup.checks.mode.ReadMarker();
      marker.ok() && Variable("DELTA_BENCH_RUN_MODE").empty()) {
    facts["run_mode"] = Shorten(PrintableLine(*marker), 100);
  }
  return machine;
}

absl::Status Attempt(const JobContext& job, const RunnerSetup& setup, std::optional<Cache>& cache) {
  RETURN_IF_ERROR(setup.fault);
  ASSIGN_OR_RETURN(const FileLock mode_held, JobGate(setup.machine_lock).Enter([&] {
    job.journal.SetProgress("waiting", "the machine's mode is being switched");
    return job.cancelled();
  }));
  job.journal.SetProgress("preparing", "");
  job.journal.Record(
      [&](v1::Event& event) { *event.mutable_machine() = DescribeOwnMachine(setup); });
  if (job.settings().no_sandbox() && !setup.is_embedded) {
    return BadInput("this runner runs nothing outside the sandbox.");
  }
  RETURN_IF_ERROR(CheckEquipment(setup));
  if (setup.is_embedded && !job.settings().no_sandbox()) RETURN_IF_ERROR(CheckSandbox());
  ASSIGN_OR_RETURN(cache, Cache::Open(setup.cache, setup.max_cache_bytes));
  const absl::Status outcome = JobRunner(job, setup, *cache).Run();
  // For the next attempt.
  if (RanOutOfDisk(Message(outcome), setup.cache)) cache->Trim({.max_bytes = 0}).IgnoreError();
  return outcome;
}

v1::Ending::Cause CauseOf(const absl::Status& status) {
  if (status.ok()) return v1::Ending::SUCCESS;
  if (absl::IsInvalidArgument(status)) return v1::Ending::BAD_INPUT;
  if (absl::IsPermissionDenied(status)) return v1::Ending::REFUSED;
  return absl::IsFailedPrecondition(status) ? v1::Ending::BROKEN_CODE : v1::Ending::INFRASTRUCTURE;
}

}  // namespace

std::string TypeOfRunner(const RunnerSetup& setup) {
  // A build of one runner must run on the other.
  return fmt::format("{}, glibc {}", MachineType(DescribeOwnMachine(setup)),
                     gnu_get_libc_version());
}

void RunJob(const JobContext& job, const RunnerSetup& setup,
            const std::function<void(const v1::Ending&)>& tell) {
  std::optional<Cache> cache;
  // Without an ending, the heartbeats would hold the job for ever.
  const absl::Status status = Contained([&] { return Attempt(job, setup, cache); });
  v1::Ending ending;
  ending.set_cause(CauseOf(status));
  ending.set_message(Printable(Message(status)));
  tell(ending);
}

}  // namespace bench
