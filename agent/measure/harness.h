#pragma once

#include <memory>
#include <vector>

#include "agent/build/builder.h"
#include "agent/measure/harness_process.h"
#include "security/sandbox/script.h"

namespace bench {

// The three verbs of one side's harness.
class Harness {
 public:
  static constexpr size_t kMaxCases = 20000;

  Harness(const JobContext& job, const Cache& cache, BuiltSide built)
      : job_(job), cache_(cache), built_(std::move(built)) {}

  const fs::path& out() const { return built_.out; }
  absl::StatusOr<std::vector<v1::Case>> List() const;
  // Writes the fixtures for the job's scale and seed, unless this build has already done so.
  absl::StatusOr<v1::Fixtures> Fixtures() const;
  absl::StatusOr<std::unique_ptr<HarnessProcess>> Run(const std::string& case_name,
                                                      const fs::path& fixtures) const;

 private:
  Sandbox SandboxWith(const fs::path& scratch, const std::vector<SharedFolder>& folders) const;
  absl::Status RunVerb(const std::string& verb, const std::vector<SharedFolder>& folders,
                       const LineHandler& on_line) const;

  const JobContext& job_;
  const Cache& cache_;
  BuiltSide built_;
};

}  // namespace bench
