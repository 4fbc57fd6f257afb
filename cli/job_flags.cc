#include "cli/job_flags.h"

#include <absl/strings/numbers.h>

#include <limits>

#include "analysis/rule.h"
#include "base/folders.h"
#include "base/git.h"
#include "base/text.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "security/preflight/check_plan.h"

namespace bench {
namespace {

using namespace options;

constexpr double kDefaultStepTimeoutSeconds = 2 * 3600;
constexpr double kShortestDefaultAnswerTimeoutSeconds = 15;
constexpr double kDefaultRunTimeoutSeconds = 120;
constexpr const char* kUsualCheckout = ".delta-rs-under-test";

std::string Absolute(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

absl::Status CheckStorage(const Arguments& arguments) {
  for (const std::string& option : arguments.List(kStorageOption)) {
    // Not quoted, since it may be a secret.
    if (option.find('=') == std::string::npos)
      return BadInput("--storage-option must be KEY=VALUE.");
  }
  // delta-rs-benchmarking has a variable of its own for comparisons.
  const std::string legacy =
      arguments.command() == "compare" ? Variable("BENCH_STORAGE_BACKEND") : "";
  const std::string backend =
      arguments.Has(kStorageBackend) || legacy.empty() ? arguments.Text(kStorageBackend) : legacy;
  if (Lowercase(backend) == "local") return absl::OkStatus();
  return BadInput("the storage backend {} is not supported. Pass --storage-backend local.",
                  Quote(backend));
}

absl::Status ReadTimes(const Arguments& arguments, v1::Settings& settings) {
  ASSIGN_OR_RETURN(const double budget, arguments.Seconds(kBudget, 0.001));
  settings.set_budget_seconds(budget);
  settings.set_step_timeout_seconds(kDefaultStepTimeoutSeconds);
  settings.set_answer_timeout_seconds(std::max(kShortestDefaultAnswerTimeoutSeconds, budget / 6));
  // Without a budget to protect, a slow step is no reason to give up.
  if (arguments.command() == "run") settings.set_answer_timeout_seconds(kDefaultRunTimeoutSeconds);
  if (arguments.Has(kTimeout)) {
    ASSIGN_OR_RETURN(const double timeout, arguments.Seconds(kTimeout, 0.001));
    settings.set_step_timeout_seconds(timeout);
    settings.set_answer_timeout_seconds(timeout);
  }
  ASSIGN_OR_RETURN(const double delay, arguments.Seconds(kRetryDelay, 0));
  settings.set_fetch_retry_delay_seconds(delay);
  ASSIGN_OR_RETURN(const int attempts, arguments.Count(kRetryAttempts, 1, 100));
  settings.set_fetch_attempts(attempts);
  return absl::OkStatus();
}

}  // namespace

std::vector<Option> WithBuildOptions(std::vector<Option> own) {
  own.insert(own.end(), {kRepo, kCheckout, kTimeout, kRetryAttempts, kRetryDelay, kNoSandbox});
  return own;
}

std::vector<Option> WithQueueOptions(std::vector<Option> own) {
  own.insert(own.end(), {kRemoteRunner, kRemoteRoot, kBackground});
  return WithCheckRequestOptions(WithBuildOptions(std::move(own)));
}

std::string CheckoutFolder(const Arguments& arguments) {
  // A shared controller has its own repository. It refuses a flag, but a variable is no request.
  if (UsesSharedController(arguments) && !arguments.HasFlag(kCheckout)) return "";
  if (arguments.HasFlag(kRepo)) return "";
  if (!arguments.Has(kCheckout) && arguments.Has(kProject)) return "";
  const std::string folder = arguments.Has(kCheckout) ? arguments.Text(kCheckout) : kUsualCheckout;
  return IsFolder(folder) || arguments.HasFlag(kCheckout) ? Absolute(folder) : "";
}

v1::ProjectChoice ReadProject(const Arguments& arguments) {
  v1::ProjectChoice choice;
  const std::string project = arguments.Text(kProject);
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
  return choice;
}

absl::StatusOr<double> ReadThreshold(const Arguments& arguments) {
  std::string text(Trim(arguments.Text(kNoiseThreshold)));
  const bool is_percent = text.ends_with('%');
  if (is_percent) text.pop_back();
  double threshold = 0;
  if (absl::SimpleAtod(text, &threshold)) {
    if (is_percent) threshold /= 100;
    if (threshold >= 0 && threshold < 1) return threshold;
  }
  return arguments.Refuse(kNoiseThreshold, "a share from 0 to below 1, such as 0.05 or 5%");
}

absl::StatusOr<v1::Settings> ReadSettings(const Arguments& arguments) {
  v1::Settings settings;
  const std::string suite = arguments.Text(arguments.Has(kSuite) ? kSuite : kSuiteArgument);
  if (arguments.Has(kSuite) && arguments.Has(kSuiteArgument) &&
      suite != arguments.Text(kSuiteArgument)) {
    return BadInput("SUITE and --suite name different suites. Give one.");
  }
  settings.set_suite(Lowercase(PrintableLine(suite)));
  for (const std::string& glob : arguments.List(kCase)) settings.add_cases(PrintableLine(glob));
  settings.set_scale(Lowercase(PrintableLine(arguments.Text(kScale))));
  ASSIGN_OR_RETURN(const uint64_t seed,
                   arguments.Integer(kSeed, 0, std::numeric_limits<uint64_t>::max()));
  settings.set_seed(seed);
  ASSIGN_OR_RETURN(const double threshold, ReadThreshold(arguments));
  settings.set_noise_threshold(threshold);
  ASSIGN_OR_RETURN(const int max_pairs, arguments.Count(kMaxPairs, 1, kMostPairs));
  settings.set_max_pairs(max_pairs);
  // A pair needs a warm-up: until its first answer, a process is starting, and can't be stopped.
  ASSIGN_OR_RETURN(const int warmup,
                   arguments.Count(kWarmup, arguments.command() == "run" ? 0 : 1, 1000));
  settings.set_warmup(warmup);
  ASSIGN_OR_RETURN(const int iterations, arguments.Count(kIterations, 1, 10000));
  settings.set_iterations(iterations);
  settings.set_no_sandbox(arguments.Has(kNoSandbox));
  settings.set_fresh_fixtures(arguments.Has(kForce));
  RETURN_IF_ERROR(ReadTimes(arguments, settings));
  return settings;
}

absl::StatusOr<v1::Submission> ReadSubmission(const Arguments& arguments, v1::JobKind kind) {
  RETURN_IF_ERROR(CheckStorage(arguments));
  for (const Option* ref : {&kBase, &kCandidate, &kRef}) {
    if (arguments.Has(*ref) && arguments.Text(*ref).empty()) return arguments.Refuse(*ref, "a ref");
  }
  v1::Submission submission;
  submission.set_kind(kind);
  submission.set_runner(PrintableLine(arguments.Text(kRemoteRunner)));
  submission.set_background(arguments.Has(kBackground));
  if (arguments.Has(kRemoteRoot))
    Say("--remote-root isn't needed, and is ignored: a runner gets its sources from the "
        "controller.");
  *submission.mutable_project() = ReadProject(arguments);
  ASSIGN_OR_RETURN(*submission.mutable_settings(), ReadSettings(arguments));
  ASSIGN_OR_RETURN(*submission.mutable_settings()->mutable_checks(), ReadCheckRequest(arguments));
  if (kind == v1::COMPARE) {
    submission.set_base_ref(arguments.Text(kBase));
  } else if (!arguments.HasFlag(kRef) && !CheckoutFolder(arguments).empty()) {
    submission.set_base_ref(".");
  } else {
    submission.set_base_ref(arguments.Text(kRef));
  }
  return submission;
}

absl::StatusOr<int64_t> ReadJobId(const Arguments& arguments, const Option& option) {
  int64_t id = 0;
  if (absl::SimpleAtoi(arguments.Text(option), &id) && id > 0) return id;
  return arguments.Refuse(option, "a job's number");
}

}  // namespace bench
