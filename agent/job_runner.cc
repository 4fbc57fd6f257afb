#include "agent/job_runner.h"

#include <set>

#include "agent/measure/measurement.h"
#include "analysis/selection.h"
#include "base/file_lock.h"
#include "base/text.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

class JobRunner {
 public:
  JobRunner(const JobContext& job, const RunnerSetup& setup, Cache cache)
      : job_(job), setup_(setup), cache_(std::move(cache)) {}

  absl::Status Run() {
    RETURN_IF_ERROR(LockMachine(FileLock::Mode::kShared));
    Builder builder(job_, cache_);
    ASSIGN_OR_RETURN(const BuiltSide built_base, builder.Build(job_.spec.base(), nullptr));
    const Harness base(job_, cache_, built_base);
    std::optional<Harness> candidate;
    if (job_.spec.has_candidate()) {
      ASSIGN_OR_RETURN(BuiltSide built, builder.Build(job_.spec.candidate(), &built_base));
      candidate.emplace(job_, cache_, std::move(built));
    }

    if (job_.spec.kind() != v1::DATA) RETURN_IF_ERROR(Select(base, candidate));
    if (job_.spec.kind() == v1::LIST) return absl::OkStatus();
    ASSIGN_OR_RETURN(const fs::path fixtures, base.Fixtures());
    job_.journal.Record([&](v1::Event& event) { event.mutable_fixtures()->set_folder(fixtures); });
    if (job_.spec.kind() == v1::DATA) return absl::OkStatus();

    RETURN_IF_ERROR(LockMachine(FileLock::Mode::kExclusive));
    if (!candidate) return MeasureOneSide(job_, base, fixtures, selected_);
    return MeasureBothSides(job_, base, *candidate, fixtures, BlankTrials());
  }

 private:
  absl::Status LockMachine(FileLock::Mode mode) {
    machine_lock_.reset();
    ASSIGN_OR_RETURN(machine_lock_, FileLock::Wait(setup_.machine_lock, mode, [&] {
                       job_.journal.SetProgress("waiting", "another job is using this machine");
                       return job_.cancelled();
                     }));
    job_.journal.SetProgress("preparing", "");
    return absl::OkStatus();
  }

  // The base's cases, then those that only the candidate has.
  absl::Status Select(const Harness& base, const std::optional<Harness>& candidate) {
    ASSIGN_OR_RETURN(std::vector<v1::Case> cases, base.List());
    for (const v1::Case& listed : cases) base_names_.insert(listed.name());
    if (candidate) {
      ASSIGN_OR_RETURN(const std::vector<v1::Case> others, candidate->List());
      for (const v1::Case& listed : others) {
        candidate_names_.insert(listed.name());
        if (!base_names_.contains(listed.name())) cases.push_back(listed);
      }
    }
    ASSIGN_OR_RETURN(selected_, SelectCases(std::move(cases), job_.settings()));
    job_.journal.Record([&](v1::Event& event) {
      event.mutable_selection()->mutable_cases()->Add(selected_.begin(), selected_.end());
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
  Cache cache_;
  std::optional<FileLock> machine_lock_;
  std::set<std::string> base_names_;
  std::set<std::string> candidate_names_;
  std::vector<v1::Case> selected_;
};

absl::Status Attempt(const JobContext& job, const RunnerSetup& setup) {
  job.journal.SetProgress("preparing", "");
  job.journal.Record([&](v1::Event& event) {
    *event.mutable_machine() = DescribeMachine();
    event.mutable_machine()->set_clock_skew_seconds(setup.clock_skew_seconds);
  });
  if (job.settings().no_sandbox() && !setup.allows_no_sandbox) {
    return BadInput("this runner runs nothing outside the sandbox.");
  }
  RETURN_IF_ERROR(CheckEquipment(setup));
  if (setup.allows_no_sandbox && !job.settings().no_sandbox()) RETURN_IF_ERROR(CheckSandbox());
  ASSIGN_OR_RETURN(Cache cache, Cache::Open(setup.cache));
  return JobRunner(job, setup, std::move(cache)).Run();
}

v1::Ending::Cause CauseOf(const absl::Status& status) {
  if (status.ok()) return v1::Ending::SUCCESS;
  if (absl::IsInvalidArgument(status)) return v1::Ending::BAD_INPUT;
  return absl::IsFailedPrecondition(status) ? v1::Ending::BROKEN_CODE : v1::Ending::INFRASTRUCTURE;
}

}  // namespace

absl::Status CheckEquipment(const RunnerSetup& setup) {
  if (setup.allows_no_sandbox) return absl::OkStatus();
  absl::Status status = CheckSandbox(/*is_optional=*/false);
  status.Update(FileLock::Try(setup.machine_lock, FileLock::Mode::kShared).status());
  status.Update(Cache::Open(setup.cache).status());
  return status.ok() ? status : Outage("{}", Message(status));
}

absl::Status CheckRoom(const RunnerSetup& setup) {
  constexpr double kGigabyte = 1e9;
  if (setup.min_free_disk_bytes == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const uint64_t free_bytes,
                   Cache::MakeRoom(setup.cache, setup.min_free_disk_bytes));
  if (free_bytes >= setup.min_free_disk_bytes) return absl::OkStatus();
  return Outage(
      "its disk has {:.3g} GB free with the cache emptied, and needs {:g}. Free some "
      "space, or lower min_free_disk_gb in agent.yaml.",
      static_cast<double>(free_bytes) / kGigabyte,
      static_cast<double>(setup.min_free_disk_bytes) / kGigabyte);
}

void RunJob(const JobContext& job, const RunnerSetup& setup) {
  absl::Status status;
  try {
    status = Attempt(job, setup);
  } catch (const std::exception& error) {
    // Without an ending, the heartbeats would hold the job for ever.
    status = Outage("the agent failed: {}", error.what());
  }
  job.journal.Record([&](v1::Event& event) {
    event.mutable_ending()->set_cause(CauseOf(status));
    event.mutable_ending()->set_message(Printable(Message(status)));
  });
}

}  // namespace bench
