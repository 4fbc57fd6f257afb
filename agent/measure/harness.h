#pragma once

#include <memory>
#include <vector>

#include "agent/build/builder.h"
#include "agent/measure/harness_process.h"
#include "agent/measure/sandbox_additions.h"
#include "agent/store/job_store.h"
#include "security/sandbox/script.h"

namespace bench {

// What a case runs on.
struct CaseEnvironment {
  fs::path fixtures;
  Environment variables;
  int64_t memory_cap_bytes = 0;  // If below the runner's own limit.
  // With an object store: it, and the job's prefix there.
  const JobStore* store = nullptr;
  std::string prefix;
  // For a sampler. It may add to the sandbox, and gives shell commands to run before the harness.
  std::function<std::string(Sandbox&)> instrument;

  std::string StoredFixtures() const { return prefix + "/fixtures"; }
};

// The verbs of one side's harness.
class Harness {
 public:
  static constexpr size_t kMaxCases = 20000;

  Harness(const JobContext& job, const Cache& cache, const SandboxAdditions& additions,
          BuiltSide built)
      : job_(job), cache_(cache), additions_(additions), built_(std::move(built)) {}

  const BuiltSide& built() const { return built_; }
  absl::StatusOr<std::vector<v1::Case>> List();
  // After List: the versions that the harness says that it runs with.
  const std::map<std::string, std::string>& seen() const { return seen_; }
  // Writes the fixtures for the job's scale and seed, unless this build has already done so.
  // They include the `data` of those cases.
  absl::StatusOr<v1::Fixtures> Fixtures(const std::vector<v1::Case>& cases) const;
  // Runs `data` with those variables too, and keeps nothing.
  absl::StatusOr<TemporaryFolder> WriteData(const Environment& variables) const;
  // These two change only that folder of the store. The second goes on in a cancelled job.
  absl::Status Upload(const fs::path& fixtures, const JobStore& store,
                      const std::string& folder) const;
  absl::Status Clean(const JobStore& store, const std::string& folder) const;
  // This and `environment` must outlive what it gives.
  StartCase On(const CaseEnvironment& environment) const {
    return [this, &environment](const std::string& case_name, uint32_t pair_seed) {
      return Run(case_name, pair_seed, environment);
    };
  }

 private:
  absl::StatusOr<std::unique_ptr<HarnessProcess>> Run(const std::string& case_name,
                                                      uint32_t pair_seed,
                                                      const CaseEnvironment& environment) const;
  // Without the scratch folder, which must come first.
  Sandbox SandboxWith(const std::vector<SharedFolder>& folders) const;
  // Its output goes to the log, unless there is `on_line`.
  absl::Status RunVerb(const std::string& verb, Sandbox sandbox, const Cancelled& cancelled,
                       const LineHandler& on_line = {}) const;

  const JobContext& job_;
  const Cache& cache_;
  const SandboxAdditions& additions_;
  BuiltSide built_;
  std::map<std::string, std::string> seen_;
  mutable std::map<std::string, PastAnswers> past_answers_;  // By case.
};

}  // namespace bench
