#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/subprocess.h"
#include "provisioning/plan.h"

namespace bench {

inline constexpr size_t kMaxPlanBytes = 64 * kMiB;

// Which state a plan was made from. Empty if there is none yet.
struct StateMark {
  std::string lineage;
  int64_t serial = 0;
  bool operator==(const StateMark&) const = default;
};

// `text` without the value of VULTR_API_KEY.
std::string WithoutApiKey(std::string text);

// Those of a user's arguments that go to `plan`. Refuses any that could get around the gate.
absl::StatusOr<std::vector<std::string>> CheckPlanArguments(const std::vector<std::string>& given);

// OpenTofu or Terraform, in one folder. A plan goes in and out as bytes, so that nobody can swap
// its file between a check and its use.
class Terraform {
 public:
  struct Setup {
    std::string program;  // Empty for tofu, or else terraform.
    fs::path folder;
    fs::path scratch;  // Private.
    // The program holds it too, since it finishes its work even if we are killed.
    int lock = -1;
    std::string allowed_networks;  // As JSON. May be empty.
    Notify say;
    // The program is then asked to stop, and is waited for, so that it saves the state.
    Cancelled cancelled;
  };

  explicit Terraform(Setup setup);

  absl::Status Init(bool with_backend) const;
  absl::StatusOr<std::string> MakePlan(std::vector<std::string> arguments) const;
  absl::StatusOr<Plan> Show(const std::string& plan) const;
  absl::Status Apply(const std::string& plan) const;

  absl::StatusOr<StateMark> Mark() const;
  // The id of each resource instance in the state, by its address. A half-made one has none.
  absl::StatusOr<std::map<std::string, std::string>> Instances() const;
  // As `output -json` gives them.
  absl::StatusOr<nlohmann::json> Outputs() const;

 private:
  enum class Output { kSaid, kReturned };
  absl::StatusOr<std::string> Run(std::vector<std::string> arguments, Output output) const;
  fs::path PlanFile() const { return setup_.scratch / "plan"; }

  Setup setup_;
  Environment environment_;
};

}  // namespace bench
