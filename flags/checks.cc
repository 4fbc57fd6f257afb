#include "flags/checks.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"
#include "flags/mode.h"

namespace bench {
namespace {

using enum Option::Kind;

struct CheckOptions {
  Option run_mode{.names = "--enforce-run-mode",
                  .help = "Refuse a machine that is not in run mode",
                  .kind = kSwitch};
  Option expected_run_mode{"--expected-run-mode", "MODE", "The mode that the machine must be in",
                           kRunMode, "DELTA_BENCH_EXPECTED_RUN_MODE"};
  Option no_public_ipv4{.names = "--require-no-public-ipv4",
                        .help = "Refuse a machine with a public IPv4 address",
                        .kind = kSwitch};
  Option egress_policy{.names = "--require-egress-policy",
                       .help = "Refuse a machine whose firewall rules differ",
                       .kind = kSwitch};
  Option expected_hash{
      "--expected-egress-sha256", "HASH",
      "The SHA-256 that those rules must have, as\n`nft -s list ruleset | sha256sum` prints it", "",
      "DELTA_BENCH_EGRESS_POLICY_SHA256"};
  // Debian's timer runs that program by its name without the s.
  Option forbidden{"--forbidden-processes",
                   "NAMES",
                   "Refuse a machine that runs one of these\n",
                   "apt apt-get dpkg\nunattended-upgrade unattended-upgrades\ndo-release-upgrade",
                   "DELTA_BENCH_FORBIDDEN_PROCESSES",
                   kRepeated};
  Option policy_file{"--egress-policy-path", "FILE", "The rules that should be loaded",
                     "/etc/nftables.conf", "DELTA_BENCH_EGRESS_POLICY_PATH"};
};

// Takes it as sha256sum prints it, with the file's name.
absl::StatusOr<std::string> ReadHash(const Arguments& arguments, const Option& option) {
  constexpr size_t kDigits = 64;
  const std::vector<std::string> words = Split(Trim(arguments.Text(option)), ' ');
  if (words.empty()) return "";
  if (words[0].size() == kDigits && std::ranges::all_of(words[0], absl::ascii_isxdigit)) {
    return Lowercase(words[0]);
  }
  return arguments.Refuse(option, "64 hex digits, as `nft -s list ruleset | sha256sum` prints");
}

}  // namespace

std::vector<Option> WithCheckRequestOptions(std::vector<Option> own) {
  const CheckOptions options;
  return WithGroup(std::move(own), "Checks of the machine",
                   {options.run_mode, options.expected_run_mode, options.no_public_ipv4,
                    options.egress_policy, options.expected_hash, options.forbidden});
}

absl::StatusOr<v1::CheckRequest> ReadCheckRequest(const Arguments& arguments) {
  const CheckOptions options;
  v1::CheckRequest request;
  ASSIGN_OR_RETURN(const bool run_mode, arguments.IsOn(options.run_mode));
  ASSIGN_OR_RETURN(const bool no_public_ipv4, arguments.IsOn(options.no_public_ipv4));
  ASSIGN_OR_RETURN(const bool egress_policy, arguments.IsOn(options.egress_policy));
  // A flag that names a value asks for its check. A variable or a file may hold one for later.
  const auto is_typed = [&](const Option& option) { return arguments.HasFlag(option); };
  request.set_run_mode(run_mode || is_typed(options.expected_run_mode));
  request.set_no_public_ipv4(no_public_ipv4);
  request.set_egress_policy(egress_policy || is_typed(options.expected_hash));
  if (arguments.Has(options.expected_run_mode)) {
    request.set_expected_run_mode(
        Lowercase(PrintableLine(Trim(arguments.Text(options.expected_run_mode)))));
  }
  // The variable is also a field of a result file's context, where it may hold anything.
  const absl::StatusOr<std::string> hash = ReadHash(arguments, options.expected_hash);
  if (request.egress_policy()) RETURN_IF_ERROR(hash.status());
  request.set_expected_egress_sha256(hash.value_or(""));
  if (!arguments.Has(options.forbidden)) return request;
  for (const std::string& name : arguments.Words(options.forbidden)) {
    request.add_forbidden_processes(PrintableLine(name));
  }
  return request;
}

std::vector<Option> WithCheckPlanOptions(std::vector<Option> own) {
  own.push_back(CheckOptions().policy_file);
  return WithModeOptions(WithCheckRequestOptions(std::move(own)));
}

absl::StatusOr<CheckPlan> ReadCheckPlan(const Arguments& arguments) {
  const CheckOptions options;
  CheckPlan plan;
  ASSIGN_OR_RETURN(plan.mode, ReadModeFiles(arguments));
  plan.policy_file = arguments.Text(options.policy_file);
  ASSIGN_OR_RETURN(const v1::CheckRequest own, ReadCheckRequest(arguments));
  plan.usual_run_mode = own.expected_run_mode().empty() ? kRunMode : own.expected_run_mode();
  plan.usual_egress_hash = own.expected_egress_sha256();
  plan.Add(own);
  for (const std::string& name : arguments.Words(options.forbidden)) {
    plan.forbidden_processes.insert(PrintableLine(name));
  }
  return plan;
}

}  // namespace bench
