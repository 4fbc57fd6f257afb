#include "controller/rpc/continuation.h"

#include "analysis/attempt_record.h"
#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"
#include "controller/jobs/submission_check.h"
#include "flags/measuring.h"
#include "proto/job_state.h"
#include "report/job_commands.h"

namespace bench {
namespace {

constexpr size_t kMostBytesOfContinueRequest = size_t{64} << 10;

absl::Status CheckContinuable(const v1::Report& report) {
  const v1::JobSpec& spec = report.spec();
  if (spec.kind() != v1::COMPARE || spec.base().recipe().harness().empty()) {
    return BadInput("job {} did not build and compare two versions. Run `benchctl compare` first.",
                    report.job());
  }
  if (IsOpen(report.state())) {
    return BadInput(
        "job {0} has not ended. Wait for it with `benchctl watch {0}`, or stop it with `benchctl "
        "cancel {0}`.",
        report.job());
  }
  if (report.state() == v1::FAILED) {
    return BadInput(
        "job {0} failed, so its pairs don't count. Mend what `benchctl report {0}` "
        "names, and run `benchctl {1}` again.",
        report.job(),
        spec.has_continuing() ? fmt::format("continue {}", spec.continuing().job()) : "compare");
  }
  if (report.has_fixtures() && report.rule() < 2) {
    return BadInput(
        "job {} is of the first release, which measured memory in another way. Run `benchctl "
        "compare` again.",
        report.job());
  }
  return absl::OkStatus();
}

absl::Status SetLimits(const v1::ContinueRequest& request, const v1::Report& measured,
                       v1::Settings& settings) {
  ASSIGN_OR_RETURN(const v1::Settings usual, ReadMeasuring(Arguments("continue", {})));
  int most = 0;
  for (const v1::CaseReport& judged : measured.cases()) most = std::max(most, judged.pairs());
  if (request.has_max_pairs()) {
    settings.set_max_pairs(request.max_pairs());
  } else if (most >= settings.max_pairs()) {
    settings.set_max_pairs(std::min(most + usual.max_pairs(), kMostPairs));
  }
  settings.set_budget_seconds(request.has_budget_seconds()
                                  ? request.budget_seconds()
                                  : std::max(settings.budget_seconds(), usual.budget_seconds()));
  if (request.has_margin()) SetMargin(request.margin(), settings);
  settings.clear_fresh_fixtures();
  settings.clear_awaited_measure();
  settings.clear_rule();
  return CheckRanges(settings);
}

absl::StatusOr<v1::Continuing> ContinuingOf(const v1::Report& measured,
                                            const v1::ContinueRequest& request) {
  v1::Continuing continuing;
  continuing.set_job(measured.job());
  continuing.set_parts(measured.spec().has_continuing() ? measured.spec().continuing().parts()
                                                        : measured.part_runners_size());
  *continuing.mutable_cases() = request.cases();
  std::vector<v1::Case> cases;
  for (const v1::CaseReport& judged : measured.cases()) {
    cases.emplace_back().set_name(judged.name());
    cases.back().set_suite(judged.suite());
  }
  if (!cases.empty()) RETURN_IF_ERROR(SelectToContinue(std::move(cases), continuing).status());
  return continuing;
}

}  // namespace

absl::StatusOr<v1::JobSpec> PinContinuation(const ServiceContext& context,
                                            const v1::ContinueRequest& request,
                                            const Cancelled& cancelled) {
  RETURN_IF_ERROR(CheckKey("key", request.key()));
  if (request.ByteSizeLong() > kMostBytesOfContinueRequest)
    return BadInput("the request is too large. Use fewer --case globs.");
  const auto read = [&](int64_t job) {
    return archive::JobReader(context.dataset, job, cancelled).Report();
  };
  ASSIGN_OR_RETURN(v1::Report measured, read(request.job()));
  RETURN_IF_ERROR(CheckContinuable(measured));
  v1::JobSpec spec = measured.spec();
  // It was cancelled before it had taken over all of the pairs.
  if (spec.has_continuing() && !measured.has_fixtures()) {
    ASSIGN_OR_RETURN(measured, read(spec.continuing().job()));
  }
  RETURN_IF_ERROR(SetLimits(request, measured, *spec.mutable_settings()));
  if (!AreSourcesKept(Git(context.submitter.MirrorFolder(spec), cancelled), spec)) {
    return BadInput("the sources of job {1} are no longer kept. To start anew, run: {0}",
                    CommandToRepeat(spec), request.job());
  }
  spec.clear_continuing();
  if (measured.has_fixtures() || !request.cases().empty()) {
    ASSIGN_OR_RETURN(*spec.mutable_continuing(), ContinuingOf(measured, request));
  }
  if (!context.is_shared()) return spec;
  if (measured.has_fixtures())
    RETURN_IF_ERROR(PreferRunner(context.queue, measured.runner(), spec));
  RETURN_IF_ERROR(context.CheckWantedRunner(spec.runner()));
  return spec;
}

}  // namespace bench
