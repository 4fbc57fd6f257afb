#include "agent/attempt.h"

#include <set>

#include "agent/explain/explain.h"
#include "agent/explain/perf.h"
#include "agent/machine_guard.h"
#include "agent/measure/measurement.h"
#include "agent/measure/memory_sweep.h"
#include "agent/measure/page_cache.h"
#include "agent/measure/store_prefix.h"
#include "agent/store/store_server.h"
#include "analysis/rule.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "proto/work.h"

namespace bench {
namespace {

// Where a build lies in memory must not tell the sides apart. With variables of their own, they may
// run different files of one build.
void DropIfDifferent(const v1::Work& work, const BuiltSide& base, const BuiltSide& candidate) {
  if (base.out != candidate.out || !work.base_env().empty() || !work.candidate_env().empty()) {
    for (const BuiltSide* side : {&base, &candidate}) DropFromPageCache(side->out);
  }
  if (base.added && candidate.added) DropIfDifferent(work, *base.added, *candidate.added);
}

class JobAttempt {
 public:
  JobAttempt(const JobContext& job, const RunnerSetup& setup, const Cache& cache,
             const EarlierJob& earlier)
      : job_(job),
        setup_(setup),
        cache_(cache),
        earlier_(earlier),
        machine_(job, setup),
        builder_(job, cache, setup.limits) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Prepare());
    switch (job_.spec.kind()) {
      case v1::COMPARE:
      case v1::CALIBRATE:
        return Compare();
      case v1::RUN:
        return TimeBase();
      case v1::DATA:
        return WriteFixtures();
      case v1::LIST:
        return ListCases();
      case v1::MEMORY:
        return MeasureMemory();
      case v1::EXPLAIN:
        return Explain();
      default:
        return BadInput("this runner does not know the job's kind. Upgrade it.");
    }
  }

 private:
  absl::Status Compare() {
    RETURN_IF_ERROR(Build());
    for (const Harness* side : {&base_.value(), &candidate_.value()})
      RETURN_IF_ERROR(earlier_.CheckBuild(DescribeBuild(side->built())));
    RETURN_IF_ERROR(Select());
    RETURN_IF_ERROR(earlier_.CheckCases(selected_));
    return MeasureOnFixtures([&](const CaseEnvironment& environment) {
      DropIfDifferent(job_.spec.work(), base_->built(), candidate_.value().built());
      return MeasureBothSides(job_, base_->On(environment), candidate_->On(environment), selected_,
                              BlankTrials(), earlier_.events());
    });
  }

  absl::Status TimeBase() {
    RETURN_IF_ERROR(Build());
    RETURN_IF_ERROR(Select());
    return MeasureOnFixtures([&](const CaseEnvironment& environment) {
      return MeasureOneSide(job_, base_->On(environment), selected_);
    });
  }

  absl::Status WriteFixtures() {
    RETURN_IF_ERROR(Build());
    return PrepareFixtures(job_.settings().scale()).status();
  }

  absl::Status ListCases() {
    RETURN_IF_ERROR(Build());
    return Select();
  }

  absl::Status MeasureMemory() {
    RETURN_IF_ERROR(Build());
    RETURN_IF_ERROR(Select());
    RETURN_IF_ERROR(machine_.Lock(FileLock::Mode::kExclusive));
    RETURN_IF_ERROR(SweepMemory(job_, *base_, selected_));
    return machine_.Check(/*after_measuring=*/true);
  }

  absl::Status Explain() {
    RETURN_IF_ERROR(CheckSampling());
    RETURN_IF_ERROR(Build());
    // For the same fixtures as the comparison had.
    ASSIGN_OR_RETURN(selected_, CasesOf(*base_));
    selected_ = SelectCases(selected_, job_.settings(), v1::COMPARE).value_or(selected_);
    return MeasureOnFixtures([&](const CaseEnvironment& environment) {
      return ExplainTargets(job_, cache_, *base_, candidate_.value(), environment);
    });
  }

  absl::StatusOr<v1::Secrets> FetchSecrets() const {
    if (job_.settings().storage_credentials().empty()) return v1::Secrets();
    ASSIGN_OR_RETURN(v1::Secrets secrets, job_.secrets());
    for (const auto* pairs : {&secrets.env(), &secrets.base_env(), &secrets.candidate_env()}) {
      for (const std::string& pair : *pairs) {
        const std::string name = pair.substr(0, pair.find('='));
        const std::string value = pair.substr(pair.find('=') + 1);
        job_.journal.Hide(value);
        // Hostile code could spell it so that no mask finds it, in a log that others may read.
        if (setup_.is_embedded || IsWhollyTrusted(job_.spec) || !LooksSecret(name, value)) continue;
        return BadInput(
            "the variable {} looks like a secret, and a shared runner gives none to an "
            "untrusted commit. Run the job on your own machine, without --config.",
            Quote(name));
      }
    }
    return secrets;
  }

  absl::StatusOr<std::vector<v1::Case>> CasesOf(Harness& side) const {
    ASSIGN_OR_RETURN(std::vector<v1::Case> cases, side.List());
    job_.journal.Spare(cases);
    return cases;
  }

  absl::Status Prepare() {
    ASSIGN_OR_RETURN(const v1::Secrets secrets, FetchSecrets());
    if (UsesGivenStore(job_.settings())) {
      ASSIGN_OR_RETURN(store_, setup_.is_embedded ? JobStore::ForOwnUser(job_.spec, secrets)
                                                  : JobStore::Granted(job_.spec, setup_.storage));
      for (const std::string& credential : store_->secrets()) job_.journal.Hide(credential);
      ASSIGN_OR_RETURN(TemporaryFolder scratch, cache_.NewFolder());
      RETURN_IF_ERROR(store_->PrepareTls(std::move(scratch)));
    }
    ASSIGN_OR_RETURN(additions_,
                     SandboxAdditions::Prepare(job_.spec, secrets, cache_, setup_.state));
    RETURN_IF_ERROR(machine_.Lock(FileLock::Mode::kShared));
    RETURN_IF_ERROR(machine_.Check(/*after_measuring=*/false));
    if (!job_.settings().starts_store()) return absl::OkStatus();
    ASSIGN_OR_RETURN(store_server_, StoreServer::Start(job_, cache_));
    ASSIGN_OR_RETURN(store_, JobStore::On(*store_server_, job_.settings()));
    for (const std::string& credential : store_->secrets()) job_.journal.Hide(credential);
    return absl::OkStatus();
  }

  absl::Status Build() {
    ASSIGN_OR_RETURN(const Builder::Sides built, builder_.BuildSides());
    base_.emplace(job_, cache_, additions_, built.base);
    if (built.candidate) candidate_.emplace(job_, cache_, additions_, *built.candidate);
    return absl::OkStatus();
  }

  // With an object store, they go to that folder there too.
  absl::StatusOr<fs::path> PrepareFixtures(const std::string& stored) {
    ASSIGN_OR_RETURN(v1::Fixtures fixtures, base_->Fixtures(selected_));
    RETURN_IF_ERROR(earlier_.CheckFixtures(fixtures));
    if (store_) {
      RETURN_IF_ERROR(base_->Upload(fixtures.folder(), *store_, stored));
      fixtures.set_url(store_->Url(stored));
    }
    earlier_.CopyTo(job_.journal);  // The next event marks the end of the copies.
    job_.journal.Record([&](v1::Event& event) { *event.mutable_fixtures() = fixtures; });
    return fixtures.folder();
  }

  absl::Status MeasureOnFixtures(
      const std::function<absl::Status(const CaseEnvironment&)>& measure) {
    CaseEnvironment environment;
    std::unique_ptr<StorePrefix> prefix;
    if (store_) environment = {.store = &*store_, .prefix = "job"};
    // Nothing stays in the other kinds of store.
    if (UsesGivenStore(job_.settings()) && !job_.settings().store_is_read_only()) {
      ASSIGN_OR_RETURN(prefix, StorePrefix::Claim(job_, cache_, *store_, *base_));
      environment.prefix = prefix->folder();
    }
    ASSIGN_OR_RETURN(environment.fixtures, PrepareFixtures(environment.StoredFixtures()));
    RETURN_IF_ERROR(machine_.Lock(FileLock::Mode::kExclusive));
    RETURN_IF_ERROR(measure(environment));
    prefix.reset();
    return machine_.Check(/*after_measuring=*/true);
  }

  // So that history knows what a narrow comparison says nothing of.
  std::vector<std::string> UnselectedAmong(const std::vector<v1::Case>& cases) const {
    std::set<std::string> names;
    for (const v1::Case& listed : cases) {
      const bool is_shared =
          base_names_.contains(listed.name()) && candidate_names_.contains(listed.name());
      if (is_shared && IsInAll(listed)) names.insert(listed.name());
    }
    for (const v1::Case& listed : selected_) names.erase(listed.name());
    return {names.begin(), names.end()};
  }

  // The base's cases, then those that only the candidate has.
  absl::Status Select() {
    ASSIGN_OR_RETURN(std::vector<v1::Case> cases, CasesOf(*base_));
    for (const v1::Case& listed : cases) base_names_.insert(listed.name());
    if (candidate_) {
      ASSIGN_OR_RETURN(const std::vector<v1::Case> others, CasesOf(*candidate_));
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
    ASSIGN_OR_RETURN(selected_, SelectCases(cases, job_.settings(), job_.spec.kind()));
    const std::vector<std::string> unselected = UnselectedAmong(cases);
    if (store_ && store_->is_metered()) {
      for (v1::Case& listed : selected_)
        listed.mutable_costs()->Add(kStoreMetrics.begin(), kStoreMetrics.end());
    }
    job_.journal.Record([&](v1::Event& event) {
      event.mutable_selection()->mutable_cases()->Add(selected_.begin(), selected_.end());
      event.mutable_selection()->mutable_unselected()->Add(unselected.begin(), unselected.end());
      event.mutable_selection()->set_rule(kNewestRule);
      if (candidate_ && AreEquippedApart(job_.spec.work())) {
        event.mutable_selection()->mutable_seen_by_base()->insert(base_->seen().begin(),
                                                                  base_->seen().end());
        event.mutable_selection()->mutable_seen_by_candidate()->insert(candidate_->seen().begin(),
                                                                       candidate_->seen().end());
      }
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
  const EarlierJob& earlier_;
  MachineGuard machine_;
  std::optional<StoreServer> store_server_;
  std::optional<JobStore> store_;
  SandboxAdditions additions_;
  Builder builder_;
  std::optional<Harness> base_;
  std::optional<Harness> candidate_;
  std::set<std::string> base_names_;
  std::set<std::string> candidate_names_;
  std::vector<v1::Case> selected_;
};

}  // namespace

absl::Status CarryOut(const JobContext& job, const RunnerSetup& setup, const Cache& cache,
                      const EarlierJob& earlier) {
  return JobAttempt(job, setup, cache, earlier).Run();
}

}  // namespace bench
