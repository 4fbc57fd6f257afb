// Whether a machine is in the state that its numbers count in. What can't be told has failed.
#pragma once

#include <optional>

#include "proto/events.pb.h"
#include "security/preflight/check_plan.h"

namespace bench {

class Preflight {
 public:
  explicit Preflight(CheckPlan plan) : plan_(std::move(plan)) {}

  // Makes every check of the plan. A later run also checks that nobody has touched the ruleset
  // since the first, if the plan has that.
  v1::CheckList Run();
  const CheckPlan& plan() const { return plan_; }

 private:
  void CheckRuleset(v1::CheckList& list);

  CheckPlan plan_;
  std::optional<uint32_t> first_generation_;
};

// "NAME: DETAIL", and the mend if it failed.
std::string Describe(const v1::Check& check);

// A Refusal that lists every failed check on a line, unless all passed.
absl::Status RequirePassed(const v1::CheckList& list);

}  // namespace bench
