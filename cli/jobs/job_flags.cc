#include "cli/jobs/job_flags.h"

#include <absl/strings/numbers.h>

#include "base/folders.h"
#include "base/git.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/jobs/storage_flags.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "flags/checks.h"
#include "proto/work.h"

namespace bench {
namespace {

using namespace options;

constexpr const char* kUsualCheckout = ".delta-rs-under-test";

std::string Absolute(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

}  // namespace

std::vector<Option> WithBuildOptions(std::vector<Option> own) {
  return WithGroup(std::move(own), "Fetching and building",
                   {kRepo, kCheckout, kTimeout, kRetryAttempts, kRetryDelay, kNoSandbox});
}

std::vector<Option> WithQueueOptions(std::vector<Option> own) {
  own = WithGroup(WithBuildOptions(std::move(own)), "Object stores",
                  {kStorageLatency, kStorageBandwidth});
  own = WithGroup(std::move(own), "The queue",
                  {kRemoteRunner, kBackground, kSubmissionKey, kRemoteRoot});
  return WithCheckRequestOptions(std::move(own));
}

std::string CheckoutFolder(const Arguments& arguments) {
  // A shared controller has its own repository. It refuses a flag, but a variable is no request.
  if (UsesSharedController(arguments) && !arguments.HasFlag(kCheckout)) return "";
  if (arguments.HasFlag(kRepo)) return "";
  if (!arguments.Has(kCheckout) && (arguments.Has(kProject) || arguments.Has(kBuild))) return "";
  const std::string folder = arguments.Has(kCheckout) ? arguments.Text(kCheckout) : kUsualCheckout;
  return IsFolder(folder) || arguments.HasFlag(kCheckout) ? Absolute(folder) : "";
}

v1::ProjectChoice ReadProject(const Arguments& arguments) {
  v1::ProjectChoice choice;
  const bool is_any = arguments.Has(kBuild) && !arguments.HasFlag(kProject);
  const std::string project = is_any ? kAnyProject : arguments.Text(kProject);
  const bool is_shared = UsesSharedController(arguments);
  const bool is_file = project.find_first_of(is_shared ? "/" : "./") != std::string::npos ||
                       (!is_shared && Exists(project) && !IsFolder(project));
  // Not made canonical: the profile's relative paths start where the user sees the file.
  choice.set_project(is_file ? fs::absolute(project).string() : project);
  const std::string repository =
      is_shared && !arguments.HasFlag(kRepo) ? "" : arguments.Text(kRepo);
  choice.set_repository(CheckoutFolder(arguments));
  // No error, since it may name where a script would have put its clone.
  if (arguments.Has(kCheckout) && !arguments.HasFlag(kCheckout) &&
      !IsFolder(arguments.Text(kCheckout))) {
    Say(fmt::format("DELTA_RS_DIR is ignored: {} is no folder.", Quote(arguments.Text(kCheckout))));
  }
  if (choice.repository().empty() && !repository.empty()) {
    choice.set_repository(IsGitUrl(repository) ? repository : Absolute(repository));
  }
  if (choice.repository().empty() && Lowercase(project) == kAnyProject)
    choice.set_repository(Absolute("."));
  return choice;
}

absl::StatusOr<std::string> ReadProjectFilter(const Arguments& arguments, Session& session) {
  if (!arguments.Has(kProject)) return "";
  const v1::ProjectChoice choice = ReadProject(arguments);
  if (!choice.project().starts_with('/')) return PrintableLine(choice.project());
  ASSIGN_OR_RETURN(const v1::ProjectDescription project, session.Describe(choice));
  return project.name();
}

absl::StatusOr<std::string> ReadProjectFlag(const Arguments& arguments, Session& session) {
  return arguments.HasFlag(kProject) ? ReadProjectFilter(arguments, session) : "";
}

absl::StatusOr<v1::Settings> ReadSettings(const Arguments& arguments) {
  ASSIGN_OR_RETURN(v1::Settings settings, ReadMeasuring(arguments));
  const std::string suite = arguments.Text(arguments.Has(kSuite) ? kSuite : kSuiteArgument);
  if (arguments.Has(kSuite) && arguments.Has(kSuiteArgument) &&
      suite != arguments.Text(kSuiteArgument)) {
    return BadInput("SUITE and --suite name different suites. Give one.");
  }
  settings.set_suite(Lowercase(PrintableLine(suite)));
  for (const std::string& glob : arguments.List(kCase)) settings.add_cases(PrintableLine(glob));
  settings.set_affected(arguments.Has(kAffected));
  if (settings.runners() > 1 && arguments.Has(kRemoteRunner))
    return BadInput("--remote-runner names one runner, so it can't go with --runners.");
  settings.set_no_sandbox(arguments.Has(kNoSandbox));
  settings.set_fresh_fixtures(arguments.Has(kForce));
  return settings;
}

absl::StatusOr<JobRequest> ReadJobRequest(const Arguments& arguments, v1::JobKind kind,
                                          std::vector<std::string> other_refs) {
  for (const Option* ref : {&kBase, &kCandidate, &kRef}) {
    if (arguments.Has(*ref) && arguments.Text(*ref).empty()) return arguments.Refuse(*ref, "a ref");
  }
  JobRequest request;
  v1::Submission& submission = request.submission;
  submission.set_kind(kind);
  submission.set_runner(PrintableLine(arguments.Text(kRemoteRunner)));
  submission.set_key(PrintableLine(arguments.Text(kSubmissionKey)));
  submission.set_background(arguments.Has(kBackground));
  if (arguments.Has(kRemoteRoot))
    Say("--remote-root isn't needed, and is ignored: a runner gets its sources from the "
        "controller.");
  *submission.mutable_project() = ReadProject(arguments);
  for (const Option* ref : {&kBase, &kCandidate, &kRef}) {
    if (arguments.Has(*ref)) other_refs.push_back(arguments.Text(*ref));
  }
  InferProject(arguments, other_refs, *submission.mutable_project());
  ASSIGN_OR_RETURN(*submission.mutable_settings(), ReadSettings(arguments));
  ASSIGN_OR_RETURN(*submission.mutable_settings()->mutable_checks(), ReadCheckRequest(arguments));
  RETURN_IF_ERROR(ReadWork(arguments, request));
  if (kind != v1::LIST) {
    ASSIGN_OR_RETURN(request.credentials,
                     ReadStorage(arguments, submission.work(), *submission.mutable_settings()));
  }
  if (kind == v1::COMPARE) {
    submission.set_base_ref(arguments.Text(kBase));
    submission.set_candidate_ref(arguments.Text(kCandidate));
  } else if (!arguments.HasFlag(kRef) && !CheckoutFolder(arguments).empty()) {
    submission.set_base_ref(".");
  } else {
    submission.set_base_ref(arguments.Text(kRef));
  }
  NoteFolderForFileRefs(submission);
  return request;
}

absl::StatusOr<int64_t> ReadJobId(const Arguments& arguments, const Option& option) {
  int64_t id = 0;
  if (absl::SimpleAtoi(arguments.Text(option), &id) && id > 0) return id;
  return arguments.Refuse(option, "a job's number");
}

}  // namespace bench
