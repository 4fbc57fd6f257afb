#include "controller/jobs/assemble_report.h"

#include "analysis/attempt_record.h"
#include "base/text.h"
#include "controller/jobs/warnings.h"

namespace bench {
namespace {

// A manifest lists all that was installed, also what another version of it hides.
std::string AsSeen(const std::string& manifest,
                   const google::protobuf::Map<std::string, std::string>& seen) {
  std::vector<std::string> lines = Split(manifest, '\n');
  std::erase_if(lines, [&](auto& line) { return seen.contains(line.substr(0, line.find(' '))); });
  for (const auto& [name, version] : seen) lines.push_back(fmt::format("{} {}", name, version));
  return Join(lines, "\n");
}

}  // namespace

void CompleteReport(v1::Report& report, const EventSource& next) {
  AttemptRecord record(report);
  v1::CaseList selection;
  for (auto events = next(); !events.empty(); events = next()) {
    for (v1::Event& event : events) {
      if (!event.selection().seen_by_base().empty()) selection = event.selection();
      record.Add(std::move(event));
    }
  }
  record.AddCases();

  if (report.builds_size() == 2) {
    for (auto& difference :
         CompareManifests(AsSeen(report.builds(0).manifest(), selection.seen_by_base()),
                          AsSeen(report.builds(1).manifest(), selection.seen_by_candidate()))) {
      *report.add_dependency_differences() = std::move(difference);
    }
  }
  for (std::string& warning : Warnings(report)) report.add_warnings(std::move(warning));
  for (v1::Build& build : *report.mutable_builds()) build.clear_manifest();
}

v1::Report AssembleReport(const Job& job, const v1::JobSpec& spec, const EventSource& next) {
  v1::Report report = BlankReport(job);
  *report.mutable_spec() = spec;
  report.set_paired(spec.has_candidate());
  CompleteReport(report, next);
  return report;
}

absl::Status FillOutline(Store& store, const Job& job, v1::Report& report) {
  if (!report.is_outline()) return absl::OkStatus();
  report.clear_is_outline();
  absl::Status read;
  CompleteReport(report, AttemptEvents(store, job, read));
  if (!absl::IsDataLoss(read)) return read;
  if (Message(read) != report.ending().message()) report.add_warnings(Message(read));
  return absl::OkStatus();
}

v1::Report ReportOfStatus(Tables& tables, Job job, const v1::JobStatus& status) {
  job.state = status.state();
  v1::Report report = tables.Outline(job);
  report.clear_is_outline();
  if (status.state() != v1::RUNNING) return report;
  report.set_runner(status.runner());
  AddHeadway(status, report);
  return report;
}

void AddHeadway(const v1::JobStatus& status, v1::Report& report) {
  *report.mutable_progress() = status.progress();
  std::map<std::string, v1::CaseReport*> listed;
  for (v1::CaseReport& judged : *report.mutable_cases()) listed[judged.name()] = &judged;
  for (const v1::CaseReport& judged : status.settled())
    *(listed.contains(judged.name()) ? listed[judged.name()] : report.add_cases()) = judged;
}

}  // namespace bench
