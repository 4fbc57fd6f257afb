#include "controller/jobs/submission_check.h"

#include <algorithm>
#include <set>

#include "analysis/memory_fit.h"
#include "analysis/rule.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "proto/work.h"
#include "security/object_store/access.h"

namespace bench {
namespace {

constexpr size_t kMaxKeyBytes = 128;
constexpr size_t kMaxRefBytes = 4096;
constexpr size_t kMaxSettingsBytes = size_t{64} << 10;
constexpr double kMostSeconds = 720 * 3600;

absl::Status CheckStorage(const v1::Settings& settings) {
  const auto& lines = settings.storage_options();
  ASSIGN_OR_RETURN(const StorageOptions options,
                   StorageOptions::Parse({lines.begin(), lines.end()}));
  RETURN_IF_ERROR(
      options.RefuseCredentials("A job has none: put it under `storage:` in agent.yaml."));
  if (!UsesGivenStore(settings)) return absl::OkStatus();
  return TableRoot::Read(settings.storage_backend(), options).status();
}

absl::Status CheckMemoryJob(const v1::Settings& settings) {
  if (!settings.storage_backend().empty()) return BadInput("`memory` works on local storage only.");
  const std::set<int> sizes(settings.input_mb().begin(), settings.input_mb().end());
  if (sizes.empty() || (sizes.size() > 1 && sizes.size() <= kMostInputSizes && *sizes.begin() > 0 &&
                        *sizes.rbegin() <= kMostInputMegabytes)) {
    return absl::OkStatus();
  }
  return BadInput(
      "--input-mb must be 2 to {} different whole numbers from 1 to {}, such as 64,128,256.",
      kMostInputSizes, kMostInputMegabytes);
}

absl::Status CheckKind(const v1::Submission& submission) {
  switch (submission.kind()) {
    case v1::MEMORY:
      return CheckMemoryJob(submission.settings());
    case v1::EXPLAIN:
      return BadInput("an explanation is asked for with the call Explain.");
    default:
      return v1::JobKind_IsValid(submission.kind()) ? absl::OkStatus()
                                                    : BadInput("there is no such kind of job.");
  }
}

absl::Status CheckRef(const std::string& ref, bool is_shared) {
  if (ref.size() > kMaxRefBytes || ref.find('\0') != std::string::npos) {
    return BadInput("a ref may have up to {} bytes, and no NUL.", kMaxRefBytes);
  }
  if (is_shared && ref == ".") {
    return BadInput(
        "a shared controller can't see your working tree. Push a branch, and name that.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckRanges(const v1::Settings& settings) {
  struct Range {
    const char* name;
    double value;
    double least;
    double most;
  };
  const auto count = [](int value) { return static_cast<double>(value); };
  for (const Range& range : std::initializer_list<Range>{
           {"noise_threshold", settings.noise_threshold(), 0, 1},
           {"margin", settings.margin(), 0, kMarginLimit},
           {"max_pairs", count(settings.max_pairs()), 1, kMostPairs},
           {"runners", count(settings.runners()), 0, kMostParts},
           {"budget_seconds", settings.budget_seconds(), 0.001, kMostSeconds},
           {"warmup", count(settings.warmup()), 0, 1000},
           {"iterations", count(settings.iterations()), 1, 10000},
           {"step_timeout_seconds", settings.step_timeout_seconds(), 0.001, kMostSeconds},
           {"answer_timeout_seconds", settings.answer_timeout_seconds(), 0.001, kMostSeconds},
           {"storage_latency_seconds", settings.storage_latency_seconds(), 0, 60},
           {"storage_bytes_per_second", settings.storage_bytes_per_second(), 0, 1e12},
           {"budget_ratio", settings.budget_ratio(), 0, 1e6},
           {"fetch_attempts", count(settings.fetch_attempts()), 1, 100},
           {"fetch_retry_delay_seconds", settings.fetch_retry_delay_seconds(), 0, kMostSeconds}}) {
    if (range.value >= range.least && range.value <= range.most) continue;
    return BadInput("{} must be from {:g} to {:g}.", range.name, range.least, range.most);
  }
  return absl::OkStatus();
}

absl::Status CheckKey(const char* what, const std::string& key) {
  if (key.size() <= kMaxKeyBytes && PrintableLine(key) == key) return absl::OkStatus();
  return BadInput("{} must be printable text of up to {} bytes.", what, kMaxKeyBytes);
}

absl::Status CheckSubmission(const v1::Submission& submission, const Profile& profile,
                             bool is_shared) {
  const v1::Settings& settings = submission.settings();
  RETURN_IF_ERROR(CheckKind(submission));
  if (settings.ByteSizeLong() > kMaxSettingsBytes) {
    return BadInput("the settings exceed the limit of {} KiB. Use fewer --case globs.",
                    kMaxSettingsBytes >> 10);
  }
  if (is_shared && settings.no_sandbox()) {
    return BadInput("--no-sandbox works only on an embedded controller. Leave it out.");
  }
  RETURN_IF_ERROR(CheckStorage(settings));
  RETURN_IF_ERROR(CheckKey("key", submission.key()));
  RETURN_IF_ERROR(CheckKey("name of the sweep", submission.sweep()));
  RETURN_IF_ERROR(CheckRef(submission.base_ref(), is_shared));
  RETURN_IF_ERROR(CheckRef(submission.candidate_ref(), is_shared));
  RETURN_IF_ERROR(CheckRanges(settings));
  const auto& scales = profile.scales;
  if (std::ranges::find(scales, settings.scale()) == scales.end()) {
    return BadInput("unknown scale {}.{} The scales are: {}.", Quote(settings.scale()),
                    Suggestion(settings.scale(), scales), Join(scales, ", "));
  }
  std::vector<v1::Case> known(profile.description.catalog().begin(),
                              profile.description.catalog().end());
  if (known.empty() || HasCases(submission.work()) ||
      profile.benchmarks.contains(Lowercase(settings.suite())))
    return absl::OkStatus();
  // So that an error names these suites too.
  for (const auto& [name, unused] : profile.benchmarks) known.emplace_back().set_suite(name);
  return SelectCases(std::move(known), settings, submission.kind()).status();
}

}  // namespace bench
