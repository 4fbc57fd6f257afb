#include "flags/measuring.h"

#include <absl/strings/numbers.h>

#include <limits>

#include "analysis/rule.h"
#include "base/text.h"
#include "proto/work.h"

namespace bench {
namespace {

using namespace options;

constexpr double kDefaultStepTimeoutSeconds = 2 * 3600;
constexpr double kDefaultAnswerTimeoutSeconds = 120;

absl::Status ReadTimes(const Arguments& arguments, v1::Settings& settings) {
  ASSIGN_OR_RETURN(const double budget, arguments.Seconds(kBudget, 0.001));
  settings.set_budget_seconds(budget);
  settings.set_step_timeout_seconds(kDefaultStepTimeoutSeconds);
  settings.set_answer_timeout_seconds(kDefaultAnswerTimeoutSeconds);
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

absl::StatusOr<double> ReadShare(const Arguments& arguments, const Option& option, double limit) {
  std::string text(Trim(arguments.Text(option)));
  const bool is_percent = text.ends_with('%');
  if (is_percent) text.pop_back();
  double share = 0;
  if (absl::SimpleAtod(text, &share)) {
    if (is_percent) share /= 100;
    if (share >= 0 && share < limit) return share;
  }
  return arguments.Refuse(option,
                          fmt::format("a share from 0 to below {:g}, such as 0.05 or 5%", limit));
}

absl::StatusOr<v1::Settings> ReadMeasuring(const Arguments& arguments) {
  v1::Settings settings;
  settings.set_scale(Lowercase(PrintableLine(arguments.Text(kScale))));
  ASSIGN_OR_RETURN(const uint64_t seed,
                   arguments.Integer(kSeed, 0, std::numeric_limits<uint64_t>::max()));
  settings.set_seed(seed);
  ASSIGN_OR_RETURN(const double threshold, ReadShare(arguments, kNoiseThreshold, 1));
  settings.set_noise_threshold(threshold);
  if (arguments.Has(kMargin)) {
    ASSIGN_OR_RETURN(const double margin, ReadShare(arguments, kMargin, kMarginLimit));
    SetMargin(margin, settings);
  }
  ASSIGN_OR_RETURN(const int max_pairs, arguments.Count(kMaxPairs, 1, kMostPairs));
  settings.set_max_pairs(max_pairs);
  ASSIGN_OR_RETURN(const int runners, arguments.Count(kRunners, 1, kMostParts));
  if (runners > 1) settings.set_runners(runners);
  // A pair needs a warm-up: until its first answer, a process is starting, and can't be stopped.
  ASSIGN_OR_RETURN(const int warmup,
                   arguments.Count(kWarmup, arguments.command() == "run" ? 0 : 1, 1000));
  settings.set_warmup(warmup);
  ASSIGN_OR_RETURN(const int iterations, arguments.Count(kIterations, 1, 10000));
  settings.set_iterations(iterations);
  RETURN_IF_ERROR(ReadTimes(arguments, settings));
  return settings;
}

}  // namespace bench
