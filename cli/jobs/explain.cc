#include "cli/jobs/explain.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/variable_flags.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "report/html/flame_graph.h"
#include "report/json_report.h"
#include "report/stacks.h"
#include "report/why.h"

namespace bench {
namespace {

const Option kComparison{.names = "JOB",
                         .help = "The number of a comparison that has ended",
                         .kind = Option::Kind::kRequired};
const Option kExplainedCase{
    .names = "CASE", .help = "One of its cases", .kind = Option::Kind::kRequired};
const Option kExplainedMeasure{
    "--measure", "NAME", "time or memory. Default: time, unless the case\nis worse only in memory"};
const Option kFlameGraph{"--flamegraph", "FILE.svg", "Also write a flame graph of the difference"};
const Option kFolded{
    "--folded", "DIR",
    "Also write each side's stacks for other viewers,\nas base.folded and candidate.folded"};

absl::StatusOr<std::optional<v1::Report>> RunExplainJob(Session& session,
                                                        const v1::ExplainRequest& request) {
  ASSIGN_OR_RETURN(std::optional<v1::Report> report, session.Explain(request));
  if (report) RETURN_IF_ERROR(RequireSuccess(*report));
  return report;
}

std::string RenderExplanation(const Output& output, const v1::Report& report,
                              const v1::Explanation& explanation) {
  Section section = ExplanationSection(report, explanation);
  section.title.clear();
  return Render(Document{DescribeCause(explanation), {std::move(section)}},
                output.render_options());
}

absl::Status WriteStacks(const Arguments& arguments, Session& session, const v1::Report& report) {
  if (!arguments.Has(kFlameGraph) && !arguments.Has(kFolded)) return absl::OkStatus();
  const v1::Explanation& explanation = report.explanations(0);
  ASSIGN_OR_RETURN(
      const v1::Stacks stacks,
      ReadStacks(explanation, report.job(), std::bind_front(&Session::Artifact, &session)));
  for (const fs::path& file : arguments.Paths(kFlameGraph))
    RETURN_IF_ERROR(WriteFile(file, FlameGraph(stacks, explanation)));
  for (const fs::path& folder : arguments.Paths(kFolded)) {
    RETURN_IF_ERROR(WriteFile(folder / "base.folded", FoldedStacks(stacks, explanation, false)));
    RETURN_IF_ERROR(
        WriteFile(folder / "candidate.folded", FoldedStacks(stacks, explanation, true)));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Explain(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  v1::ExplainRequest request;
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kComparison));
  request.set_job(job);
  request.set_case_name(PrintableLine(arguments.Text(kExplainedCase)));
  if (request.case_name().empty()) return arguments.Refuse(kExplainedCase, "the name of a case");
  if (arguments.Has(kExplainedMeasure)) {
    ASSIGN_OR_RETURN(*request.mutable_measure(),
                     arguments.Choice(kExplainedMeasure, {"time", "memory"}));
  }
  if (arguments.Has(kFlameGraph) && IsFolder(arguments.Text(kFlameGraph)))
    return arguments.Refuse(kFlameGraph, "the name of a file");

  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(GiveSecretsOfJob(arguments, session, job).status());
  ASSIGN_OR_RETURN(const std::optional<v1::Report> report, RunExplainJob(session, request));
  if (!report || report->explanations().empty()) return Failure("the runner sent no explanation.");
  const v1::Explanation& explanation = report->explanations(0);
  if (!explanation.problem().empty())
    return Failure("there is no explanation. {}", Printable(explanation.problem()));
  RETURN_IF_ERROR(Print(output.is_json() ? Dump(ExplanationJson(*report, explanation))
                                         : RenderExplanation(output, *report, explanation)));
  RETURN_IF_ERROR(WriteStacks(arguments, session, *report));
  return 0;
}

}  // namespace

absl::StatusOr<int> ConcludeAndExplain(const Output& output, Session& session, v1::Report report) {
  if (report.state() != v1::SUCCEEDED) return output.Conclude(report);
  // A person need not wait for the verdict. The other formats are one document.
  const bool is_text = output.render_options().format == Format::kText;
  if (is_text) RETURN_IF_ERROR(Print(Render(report, output.render_options())));

  v1::ExplainRequest request;
  request.set_job(report.job());
  const absl::StatusOr<std::optional<v1::Report>> explained = RunExplainJob(session, request);
  if (explained.ok() && explained->has_value()) {
    for (v1::Explanation explanation : (*explained)->explanations()) {
      if (is_text)
        RETURN_IF_ERROR(Print("\n" + RenderExplanation(output, **explained, explanation)));
      explanation.set_job((*explained)->job());
      *report.add_explanations() = std::move(explanation);
    }
  }
  if (!is_text) RETURN_IF_ERROR(Print(Render(report, output.render_options())));
  if (absl::IsCancelled(explained.status())) return explained.status();
  if (!explained.ok()) Say("Warning: the verdict stands, but " + Message(explained.status()));
  return output.StatusFor(report);
}

CliCommand ExplainCommand() {
  return {{"explain", "Sample a case of a comparison, and say which functions grew",
           WithSecretOptions({kComparison, kExplainedCase, kExplainedMeasure, kFlameGraph, kFolded,
                              options::kFormat}),
           "  benchctl explain 17 metadata_list_partitions\n"
           "  benchctl explain 17 write_large --measure memory --flamegraph why.svg"},
          Explain};
}

}  // namespace bench
