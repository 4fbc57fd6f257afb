#include <unistd.h>

#include <nlohmann/json.hpp>

#include "analysis/selection.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;

const Option kListRef{"--ref", "REF", "Build this version and ask its harness"};

// A profile's catalog answers at once. Without one, only the harness knows.
absl::StatusOr<std::vector<v1::Case>> FindCases(const Arguments& arguments) {
  ASSIGN_OR_RETURN(JobRequest request, ReadJobRequest(arguments, v1::LIST));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::ProjectDescription project,
                   session.Describe(request.submission.project()));
  if (arguments.Has(kListRef)) {
    request.submission.set_base_ref(arguments.Text(kListRef));
  } else if (!project.catalog().empty()) {
    return SelectCases({project.catalog().begin(), project.catalog().end()},
                       request.submission.settings(), v1::LIST);
  }
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  RETURN_IF_ERROR(RequireSuccess(report));
  std::vector<v1::Case> cases;
  for (const v1::CaseReport& reported : report.cases()) {
    v1::Case& listed = cases.emplace_back();
    listed.set_suite(reported.suite());
    listed.set_name(reported.name());
    listed.set_description(reported.description());
  }
  return cases;
}

absl::StatusOr<int> List(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases, FindCases(arguments));
  std::vector<std::string> suites;
  nlohmann::ordered_json rows;
  std::string lines;
  for (const v1::Case& listed : cases) {
    if (std::ranges::find(suites, listed.suite()) == suites.end()) suites.push_back(listed.suite());
    rows.push_back({{"suite", listed.suite()},
                    {"case", listed.name()},
                    {"description", listed.description()}});
    lines += listed.name() + "\n";
    // A script gets the bare names.
    if (isatty(STDOUT_FILENO) == 1 && !listed.description().empty()) {
      lines += fmt::format("    {}: {}\n", listed.suite(), listed.description());
    }
  }
  RETURN_IF_ERROR(Print(output.is_json()
                            ? Dump({{"suites", suites}, {"cases", rows}})
                            : fmt::format("suites: {}\n{}", Join(suites, " "), lines)));
  return 0;
}

}  // namespace

CliCommand ListCommand() {
  return {{"list", "List the suites and cases",
           WithBuildOptions({kSuiteArgument, kSuite, kCase, kListRef, kFormat}),
           "  benchctl list\n"
           "  benchctl list merge_dml --format json"},
          List};
}

}  // namespace bench
