#include "controller/explain/explanations.h"

#include <algorithm>

#include "analysis/measures.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "controller/explain/changed_files.h"
#include "controller/jobs/submission_check.h"
#include "proto/job_state.h"
#include "report/job_commands.h"
#include "report/phrases.h"
#include "report/stacks.h"

namespace bench {
namespace {

constexpr int kMostAttachedJobs = 20;

bool IsWorseIn(const Measure& measure, const v1::CaseReport& judged) {
  return measure.Of(judged).verdict() == v1::WORSE;
}

void AddTarget(const v1::CaseReport& judged, const std::string& measure,
               v1::Explaining& explaining) {
  v1::Explaining::Target& target = *explaining.add_targets();
  target.set_case_name(judged.name());
  target.set_measure(measure);
}

void AddWorstCases(const v1::Report& report, v1::Explaining& explaining) {
  int cases = 0;
  for (const v1::CaseReport* judged : WorstFirst(report)) {
    const int before = explaining.targets_size();
    for (const Measure* measure : {&TimeMeasure(), &MemoryMeasure()}) {
      if (IsWorseIn(*measure, *judged)) AddTarget(*judged, measure->name, explaining);
    }
    if (explaining.targets_size() > before && ++cases == Explanations::kWorstCases) return;
  }
}

absl::Status AddNamedCase(const v1::Report& report, const v1::ExplainRequest& request,
                          v1::Explaining& explaining) {
  ASSIGN_OR_RETURN(const v1::CaseReport* judged, archive::CaseOfJob(report, request.case_name()));
  if (judged->base_result() != v1::Trial::WORKED ||
      judged->candidate_result() != v1::Trial::WORKED) {
    return BadInput(
        "an explanation needs a case that runs on both sides, and the status of {} is `{}`.",
        Quote(judged->name()), Word(judged->status()));
  }
  std::string measure = request.measure();
  if (measure.empty()) {
    const bool is_hungrier =
        IsWorseIn(MemoryMeasure(), *judged) && !IsWorseIn(TimeMeasure(), *judged);
    measure = (is_hungrier ? MemoryMeasure() : TimeMeasure()).name;
  }
  if (measure != TimeMeasure().name && measure != MemoryMeasure().name)
    return BadInput("the measure must be time or memory, not {}.", Quote(measure));
  AddTarget(*judged, measure, explaining);
  return absl::OkStatus();
}

absl::Status CheckExplainable(const v1::Report& report) {
  const v1::JobSpec& spec = report.spec();
  if (spec.has_explaining()) {
    return BadInput("job {} is an explanation itself. Name its comparison, job {}.", report.job(),
                    spec.explaining().job());
  }
  if (!spec.has_candidate() || spec.base().recipe().harness().empty()) {
    return BadInput("job {} did not build and compare two versions. Run `benchctl compare` first.",
                    report.job());
  }
  if (report.state() == v1::SUCCEEDED) return absl::OkStatus();
  if (IsOpen(report.state()))
    return BadInput("job {0} has not ended. To wait for it, run: benchctl watch {0}", report.job());
  return BadInput("job {} did not succeed, so there is nothing to explain.", report.job());
}

bool TakesJobs(const v1::RunnerStatus& runner) {
  return runner.state() == v1::RunnerStatus::IDLE || runner.state() == v1::RunnerStatus::BUSY;
}

std::string WhyNoExplanation(const v1::Report& report) {
  if (IsOpen(report.state()))
    return fmt::format("Job {}, which makes it, is {}.", report.job(), Word(report.state()));
  if (report.state() == v1::CANCELLED) return fmt::format("Job {} was cancelled.", report.job());
  return fmt::format("Job {} failed: {}", report.job(), report.ending().message());
}

}  // namespace

bool AreSourcesKept(const Git& mirror, const v1::JobSpec& spec) {
  constexpr size_t kLengthOfObjectId = 40;
  return std::ranges::all_of(ObjectsOf(spec), [&](const std::string& object) {
    return object.size() != kLengthOfObjectId || mirror.Ask({"cat-file", "-e", object});
  });
}

absl::Status PreferRunner(Queue& queue, const std::string& runner, v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(const FleetView fleet, queue.Fleet({runner}, absl::Now()));
  if (TakesJobs(fleet.runners.at(runner))) spec.set_runner(runner);
  return absl::OkStatus();
}

absl::StatusOr<v1::Receipt> Explanations::Request(const v1::ExplainRequest& request,
                                                  const Cancelled& cancelled) const {
  RETURN_IF_ERROR(CheckKey("key", request.key()));
  ASSIGN_OR_RETURN(const v1::Report report,
                   archive::JobReader(dataset, request.job(), cancelled).Report());
  RETURN_IF_ERROR(CheckExplainable(report));

  v1::JobSpec spec = report.spec();
  spec.set_kind(v1::EXPLAIN);
  spec.clear_continuing();
  spec.mutable_settings()->clear_fresh_fixtures();
  v1::Explaining& explaining = *spec.mutable_explaining();
  explaining.set_job(report.job());
  if (request.case_name().empty()) {
    AddWorstCases(report, explaining);
  } else {
    RETURN_IF_ERROR(AddNamedCase(report, request, explaining));
  }
  if (explaining.targets().empty()) return v1::Receipt();

  const Mirrors::Hold hold = submitter.HoldMirrors();
  const Git mirror(submitter.MirrorFolder(spec), cancelled);
  if (!AreSourcesKept(mirror, spec)) {
    return BadInput("the sources of job {} are no longer kept. To start anew, run: {} --explain",
                    report.job(), CommandToRepeat(spec));
  }
  if (spec.base().version().empty() && spec.candidate().version().empty())
    RETURN_IF_ERROR(
        AddChangedFiles(mirror, spec.base().tree(), spec.candidate().tree(), explaining));
  for (v1::Explaining::Target& target : *explaining.mutable_targets()) {
    const auto commits = submitter.CommitsBetweenTags(spec, target.case_name(), cancelled);
    if (!commits) break;
    *target.mutable_commits() = *commits;
  }

  RETURN_IF_ERROR(PreferRunner(queue, report.runner(), spec));
  return queue.Add({std::move(spec), request.key(), request.background(),
                    ContentKey({request.SerializeAsString()})},
                   absl::Now());
}

absl::StatusOr<int64_t> Explanations::OfWorstCases(int64_t job, const std::string& key,
                                                   bool background,
                                                   const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(const auto earlier,
                   dataset.store().Get([&](Tables& tables) { return tables.FindSubmission(key); }));
  if (earlier) return earlier->job;
  ASSIGN_OR_RETURN(const FleetView fleet, queue.Fleet({}, absl::Now()));
  if (std::ranges::none_of(fleet.runners, [](auto& named) { return TakesJobs(named.second); }))
    return 0;

  v1::ExplainRequest request;
  request.set_job(job);
  request.set_key(key);
  request.set_background(background);
  const absl::StatusOr<v1::Receipt> receipt = Request(request, cancelled);
  if (receipt.ok()) return receipt->job();
  if (absl::IsUnavailable(receipt.status()) || absl::IsCancelled(receipt.status()))
    return receipt.status();
  Log("job {} gets no explanation: {}", job, Message(receipt.status()));
  return 0;
}

absl::Status AttachExplanations(archive::Dataset& dataset, v1::Report& report,
                                const Cancelled& cancelled) {
  if (report.state() != v1::SUCCEEDED) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<int64_t> jobs, dataset.store().Get([&](Tables& tables) {
    return tables.ExplainingJobs(report.job(), kMostAttachedJobs);
  }));
  const auto attach = [&](v1::Explanation explanation, int64_t job) {
    explanation.set_job(job);
    for (v1::Explanation& later : *report.mutable_explanations()) {
      if (later.case_name() != explanation.case_name() || later.measure() != explanation.measure())
        continue;
      if (!later.problem().empty() && explanation.problem().empty()) later = std::move(explanation);
      return;
    }
    *report.add_explanations() = std::move(explanation);
  };
  for (const int64_t job : jobs) {
    const absl::StatusOr<v1::Report> found = archive::JobReader(dataset, job, cancelled).Report();
    // It was deleted, or is damaged. The verdict must still show.
    if (absl::IsInvalidArgument(found.status()) || absl::IsDataLoss(found.status())) continue;
    RETURN_IF_ERROR(found.status());
    for (const v1::Explanation& explanation : found->explanations()) attach(explanation, job);
    if (found->state() == v1::SUCCEEDED) continue;
    for (const v1::Explaining::Target& target : found->spec().explaining().targets()) {
      v1::Explanation lacking;
      lacking.set_case_name(target.case_name());
      lacking.set_measure(target.measure());
      lacking.set_problem(WhyNoExplanation(*found));
      lacking.set_is_under_way(IsOpen(found->state()));
      attach(std::move(lacking), job);
    }
  }
  for (const v1::Explanation& explanation : report.explanations()) {
    if (!explanation.stacks().empty())
      report.add_attachments()->set_name(NameOfFlameFile(explanation));
  }
  return absl::OkStatus();
}

}  // namespace bench
