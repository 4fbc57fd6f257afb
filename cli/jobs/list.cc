#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/case_listing.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;

const Option kListRef{"--ref", "REF", "Build this version and ask its harness"};

absl::StatusOr<int> List(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(JobRequest request,
                   ReadJobRequest(arguments, v1::LIST, arguments.List(kListRef)));
  if (arguments.Has(kListRef)) request.submission.set_base_ref(arguments.Text(kListRef));
  NoteFolderForFileRefs(request.submission);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const CaseListing listing, ListCases(session, request, arguments.Has(kListRef)));
  const std::vector<v1::Case>& cases = listing.cases;
  std::vector<std::string> suites;
  nlohmann::ordered_json rows;
  std::string lines;
  for (const v1::Case& listed : cases) {
    if (std::ranges::find(suites, listed.suite()) == suites.end()) suites.push_back(listed.suite());
    rows.push_back({{"suite", listed.suite()},
                    {"case", listed.name()},
                    {"description", listed.description()}});
    if (!listed.set().empty()) rows.back()["set"] = listed.set();
    lines += listed.name() + "\n";
    // A script gets the bare names.
    if (isatty(STDOUT_FILENO) == 1 && !listed.description().empty()) {
      lines += fmt::format("    {}{}: {}\n", listed.suite(),
                           listed.set().empty() ? "" : ", not in `all`", listed.description());
    }
  }
  if (isatty(STDOUT_FILENO) == 1 && !listing.benchmarks.empty() &&
      request.submission.settings().suite() == "all")
    lines += "These suites are not part of `all`: " + Join(listing.benchmarks, " ") + "\n";
  RETURN_IF_ERROR(
      Print(output.is_json()
                ? Dump({{"suites", suites}, {"cases", rows}, {"benchmarks", listing.benchmarks}})
                : fmt::format("suites: {}\n{}", Join(suites, " "), lines)));
  return 0;
}

}  // namespace

CliCommand ListCommand() {
  return {{"list", "List the suites and cases",
           WithBuildOptions(WithWorkOptions({kSuiteArgument, kSuite, kCase, kListRef, kFormat})),
           "  benchctl list\n"
           "  benchctl list merge_dml --format json"},
          List};
}

}  // namespace bench
