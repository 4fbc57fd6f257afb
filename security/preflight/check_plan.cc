#include "security/preflight/check_plan.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"

namespace bench {
namespace {

using enum Option::Kind;

struct Options {
  Option run_mode{
      .names = "--enforce-run-mode", .help = "Check the run-mode marker", .kind = kSwitch};
  Option expected_run_mode{"--expected-run-mode", "MODE", "What it must say", kRunMode,
                           "DELTA_BENCH_EXPECTED_RUN_MODE"};
  Option no_public_ipv4{.names = "--require-no-public-ipv4",
                        .help = "Check the address of every interface",
                        .kind = kSwitch};
  Option egress_policy{
      .names = "--require-egress-policy", .help = "Check the nftables ruleset", .kind = kSwitch};
  Option expected_hash{"--expected-egress-sha256", "HASH",
                       "Of `nft list ruleset`, or of `nft -s list ruleset`", "",
                       "DELTA_BENCH_EGRESS_POLICY_SHA256"};
  // Debian's timer runs that program by its name without the s.
  Option forbidden{"--forbidden-processes",
                   "NAMES",
                   "That must not be running",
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
  const Options options;
  own.insert(own.end(), {options.run_mode, options.expected_run_mode, options.no_public_ipv4,
                         options.egress_policy, options.expected_hash, options.forbidden});
  return own;
}

absl::StatusOr<v1::CheckRequest> ReadCheckRequest(const Arguments& arguments) {
  const Options options;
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

std::vector<Option> CheckPlan::WithOptions(std::vector<Option> own) {
  own = WithCheckRequestOptions(std::move(own));
  own.push_back(Options().policy_file);
  return ModeFiles::WithOptions(std::move(own));
}

absl::StatusOr<CheckPlan> CheckPlan::Read(const Arguments& arguments) {
  const Options options;
  CheckPlan plan;
  ASSIGN_OR_RETURN(plan.mode, ModeFiles::Read(arguments));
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

void CheckPlan::Add(const v1::CheckRequest& request) {
  const auto either = [](const std::string& given, const std::string& usual) {
    return given.empty() ? usual : given;
  };
  if (request.run_mode()) run_modes.insert(either(request.expected_run_mode(), usual_run_mode));
  no_public_ipv4 |= request.no_public_ipv4();
  if (request.egress_policy()) {
    egress_hashes.insert(either(request.expected_egress_sha256(), usual_egress_hash));
  }
  forbidden_processes.insert(request.forbidden_processes().begin(),
                             request.forbidden_processes().end());
}

}  // namespace bench
