#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/verification.h"
#include "flags/credentials.h"

namespace bench {
namespace {

using namespace options;

const Option kCa{"--ca", "FILE", "The CA to trust. Default: the installation's"};

absl::StatusOr<std::string> ReadAuthority(const Arguments& arguments) {
  if (arguments.Has(kCa)) return ReadFile(arguments.Text(kCa), kMiB);
  if (UsesSharedController(arguments)) {
    ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
    ASSIGN_OR_RETURN(const Credentials credentials, ReadCredentials(settings, Role::kOperator));
    return credentials.authority();
  }
  return ReadEmbeddedAuthority();
}

absl::StatusOr<int> Verify(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const VerifiedJob verified,
                   VerifyJob(session, job, [&] { return ReadAuthority(arguments); }));

  const v1::Report& report = verified.report;
  const v1::JobSpec& spec = report.spec();
  std::string text = fmt::format(
      "Job {} is as the runner{} {} signed it: its commits, builds, checks and samples.", job,
      verified.runners.size() > 1 ? "s" : "", Join(verified.runners, ", "));
  nlohmann::ordered_json fields = {
      {"job", std::to_string(job)}, {"verified", true}, {"runner", verified.runners.front()}};
  if (verified.runners.size() > 1) fields["runners"] = verified.runners;
  for (const v1::Build& build : report.builds()) {
    const v1::Side& side = build.of_candidate() ? spec.candidate() : spec.base();
    const char* role = build.of_candidate() ? "candidate" : "base";
    text += fmt::format("\n{} {}\n  commit {}\n  build  {}", role, side.ref(), side.commit(),
                        build.digest());
    fields[role] = {{"ref", side.ref()}, {"commit", side.commit()}, {"build", build.digest()}};
  }
  if (const auto& rest = verified.unverified) {
    text += fmt::format(
        "\nIts first {} came from job {}, which {}. The runner signed them as the controller gave "
        "them.",
        Count(rest->pairs, "pair"), rest->job, rest->is_gone ? "was deleted" : "has no signature");
    fields["unverified"] = {{"job", std::to_string(rest->job)}, {"pairs", rest->pairs}};
  }
  return output.Confirm(text, fields);
}

}  // namespace

CliCommand VerifyCommand() {
  return {{"verify",
           "Check a job's signature against the CA",
           {kJob, kCa, kFormat},
           "  benchctl verify 17 --config site/operator.yaml"},
          Verify};
}

}  // namespace bench
