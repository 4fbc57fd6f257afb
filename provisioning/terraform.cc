#include "provisioning/terraform.h"

#include <absl/strings/str_replace.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/folders.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"

namespace bench {
namespace {

using nlohmann::json;

// A file in memory. With a pipe, our death would break the program off in the middle of an apply.
class Capture {
 public:
  int fd() const { return file_.get(); }

  std::string TakeAll() {
    std::string piece(kMiB, '\0');
    for (ssize_t size = 0; (size = pread(fd(), piece.data(), piece.size(), offset_)) > 0;
         offset_ += size)
      unread_.append(piece, 0, size);
    return std::exchange(unread_, "");
  }
  std::string TakeWholeLines() {
    const std::string text = TakeAll();
    const size_t end = text.rfind('\n') + 1;
    unread_ = text.substr(end);
    return text.substr(0, end);
  }

 private:
  UniqueFd file_{memfd_create("output", MFD_CLOEXEC)};
  off_t offset_ = 0;
  std::string unread_;
};

bool IsInPath(const std::string& program) {
  return std::ranges::any_of(Split(Variable("PATH"), ':'), [&](const fs::path& folder) {
    return access((folder / program).c_str(), X_OK) == 0;
  });
}

void AddInstances(const json& module, std::map<std::string, std::string>& ids) {
  for (const json& resource : At(module, "resources")) {
    ids.try_emplace(TextAt(resource, "address"),
                    At(resource, "tainted") == true ? "" : TextAt(resource, "values.id"));
  }
  for (const json& child : At(module, "child_modules")) AddInstances(child, ids);
}

}  // namespace

std::string WithoutApiKey(std::string text) {
  const std::string key(Trim(Variable("VULTR_API_KEY")));
  if (!key.empty()) absl::StrReplaceAll({{key, "***"}}, &text);
  return text;
}

absl::StatusOr<std::vector<std::string>> CheckPlanArguments(const std::vector<std::string>& given) {
  const std::set<std::string> with_value = {"-var",     "-var-file",    "-target",      "-exclude",
                                            "-replace", "-parallelism", "-lock-timeout"};
  const std::set<std::string> switches = {"-destroy", "-refresh", "-refresh-only",
                                          "-compact-warnings"};
  const std::set<std::string> needless = {"-auto-approve", "-no-color", "-input"};
  std::vector<std::string> kept;
  for (size_t i = 0; i < given.size(); ++i) {
    const std::string flag = given[i].substr(0, given[i].find('='));
    if (needless.contains(flag)) continue;
    if (!with_value.contains(flag) && !switches.contains(flag)) {
      return BadInput("{} is not passed to Terraform. These are: {}, {}.",
                      Quote(WithoutApiKey(flag)),
                      Join({with_value.begin(), with_value.end()}, ", "),
                      Join({switches.begin(), switches.end()}, ", "));
    }
    kept.push_back(given[i]);
    if (with_value.contains(flag) && flag == given[i]) {
      if (++i == given.size()) return BadInput("{} needs a value.", flag);
      kept.back() += "=" + given[i];
    }
    if (WithoutApiKey(kept.back()) != kept.back()) {
      return BadInput(
          "{} holds the API key, which others can see in an argument. The provider reads "
          "VULTR_API_KEY.",
          flag);
    }
  }
  return kept;
}

Terraform::Terraform(Setup setup) : setup_(std::move(setup)), environment_(OwnEnvironment()) {
  if (setup_.program.empty()) setup_.program = IsInPath("tofu") ? "tofu" : "terraform";
  // Those would add arguments behind the gate's back, or write a log that we can't mask.
  std::erase_if(environment_, [](const auto& variable) {
    const std::string& name = variable.first;
    return (name.starts_with("TF_CLI_ARGS") && name != "TF_CLI_ARGS_init") || name == "TF_LOG_PATH";
  });
  environment_["TF_IN_AUTOMATION"] = "1";
  environment_["CHECKPOINT_DISABLE"] = "1";
  if (!setup_.allowed_networks.empty())
    environment_["TF_VAR_api_allowed_cidrs"] = setup_.allowed_networks;
}

absl::StatusOr<std::string> Terraform::Run(std::vector<std::string> arguments,
                                           Output output) const {
  if (setup_.cancelled()) return Interrupted();
  const std::string step = arguments[0];
  arguments.insert(arguments.begin(), setup_.program);
  Capture said;
  Capture returned;
  absl::StatusOr<Child> child = Child::Start(
      {arguments, environment_, setup_.folder},
      {-1, output == Output::kSaid ? said.fd() : returned.fd(), said.fd(), setup_.lock});
  if (!child.ok())
    return Failure("cannot run {}. Install OpenTofu or Terraform, or name it with --terraform.",
                   Quote(setup_.program));
  const pid_t pid = child->Detach();
  const auto relay = [&](const std::string& text) {
    for (const std::string& line : Split(text, '\n'))
      setup_.say(PrintableLine(WithoutApiKey(line)));
  };
  int status = -1;
  bool was_asked_to_stop = false;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (setup_.cancelled() && !std::exchange(was_asked_to_stop, true)) kill(pid, SIGINT);
    relay(said.TakeWholeLines());
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  relay(said.TakeAll());
  if (status == 0) return returned.TakeAll();
  if (was_asked_to_stop) return Interrupted();
  return Failure("`{} {}` {}. Its messages are above.", setup_.program, step, DescribeExit(status));
}

absl::Status Terraform::Init(bool with_backend) const {
  return Run({"init", "-input=false", "-no-color", fmt::format("-backend={}", with_backend)},
             Output::kReturned)
      .status();
}

absl::StatusOr<std::string> Terraform::MakePlan(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(),
                   {"plan", "-input=false", "-no-color", "-out=" + PlanFile().string()});
  RETURN_IF_ERROR(Run(arguments, Output::kSaid).status());
  return ReadFile(PlanFile(), kMaxPlanBytes);
}

absl::StatusOr<Plan> Terraform::Show(const std::string& plan) const {
  RETURN_IF_ERROR(WriteFile(PlanFile(), plan, Readers::kOwner));
  ASSIGN_OR_RETURN(const std::string shown,
                   Run({"show", "-json", "-no-color", PlanFile()}, Output::kReturned));
  return Plan::Parse(shown);
}

absl::Status Terraform::Apply(const std::string& plan) const {
  RETURN_IF_ERROR(WriteFile(PlanFile(), plan, Readers::kOwner));
  return Run({"apply", "-input=false", "-no-color", PlanFile()}, Output::kSaid).status();
}

absl::StatusOr<StateMark> Terraform::Mark() const {
  ASSIGN_OR_RETURN(const std::string text, Run({"state", "pull"}, Output::kReturned));
  if (Trim(text).empty()) return StateMark();
  const absl::StatusOr<json> state = ParseJson(text);
  if (!state.ok()) return Failure("`{} state pull` printed no state.", setup_.program);
  return StateMark{TextAt(*state, "lineage"), NumberAt(*state, "serial")};
}

absl::StatusOr<std::map<std::string, std::string>> Terraform::Instances() const {
  ASSIGN_OR_RETURN(const std::string text, Run({"show", "-json", "-no-color"}, Output::kReturned));
  std::map<std::string, std::string> ids;
  AddInstances(At(ParseJson(text).value_or(json()), "values.root_module"), ids);
  return ids;
}

absl::StatusOr<json> Terraform::Outputs() const {
  ASSIGN_OR_RETURN(const std::string text,
                   Run({"output", "-json", "-no-color"}, Output::kReturned));
  return ParseJson(text).value_or(json());
}

}  // namespace bench
