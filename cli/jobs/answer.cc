#include "base/folders.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;

const Option kEvent{.names = "EVENT",
                    .help = "The file with the workflow's issue_comment event",
                    .kind = kRequired};
const Option kGithubTokenFile{"--token-file", "FILE", "Holds the workflow's token"};
const Option kGithubApiUrl{"--api-url", "URL", "GitHub's API", "https://api.github.com",
                           "GITHUB_API_URL"};
const Option kServerUrl{"--server-url", "URL", "GitHub's pages", "https://github.com",
                        "GITHUB_SERVER_URL"};
const Option kRepository{"--repository", "NAME", "As OWNER/NAME", "", "GITHUB_REPOSITORY"};
const Option kRunId{"--run-id", "N", "This run of the workflow", "", "GITHUB_RUN_ID"};

absl::StatusOr<int> Answer(const Arguments& arguments) {
  if (UsesSharedController(arguments))
    return BadInput("a shared controller answers comments itself. Leave out --config.");
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  v1::AnswerRequest request;
  ASSIGN_OR_RETURN(*request.mutable_event(), ReadFile(arguments.Text(kEvent), 4 * kMiB));
  ASSIGN_OR_RETURN(*request.mutable_token_file(), arguments.Path(kGithubTokenFile));
  ASSIGN_OR_RETURN(const uint64_t run, arguments.Integer(kRunId, 1, INT64_MAX));
  request.set_run(static_cast<int64_t>(run));
  request.set_api_url(PrintableLine(arguments.Text(kGithubApiUrl)));
  request.set_server_url(PrintableLine(arguments.Text(kServerUrl)));
  request.set_repository(PrintableLine(arguments.Text(kRepository)));
  request.set_is_blocking(arguments.Has(kCi));
  ASSIGN_OR_RETURN(JobRequest job, ReadJobRequest(arguments, v1::COMPARE));
  job.submission.mutable_settings()->set_affected(true);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const int64_t measured, session.Answer(std::move(job), std::move(request)));
  if (measured == 0) {
    session.Say("The comment asked for nothing that is measured");
    return 0;
  }
  v1::ReportRequest wanted;
  wanted.set_job(measured);
  wanted.set_with_explanations(true);
  ASSIGN_OR_RETURN(const v1::Report report, session.Report(wanted));
  return output.Conclude(report);
}

}  // namespace

CliCommand AnswerCommand() {
  std::vector<Option> own = WithGroup(
      {kEvent, kGithubTokenFile, kRepo, kCi, kFormat}, "For commands that don't say otherwise",
      {kScale, kNoiseThreshold, kMargin, kMaxPairs, kBudget, kTimeout});
  return {{"answer", "Answer `run benchmark` within a GitHub workflow",
           WithGroup(std::move(own), "GitHub", {kGithubApiUrl, kServerUrl, kRepository, kRunId}),
           "  benchctl answer \"$GITHUB_EVENT_PATH\" --token-file token --repo ."},
          Answer};
}

}  // namespace bench
