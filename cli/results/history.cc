#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/archive_client.h"
#include "report/archive_report.h"

namespace bench {
namespace {

using namespace options;

const Option kCaseName{.names = "CASE", .help = "A case's name", .kind = kRequired};
const Option kOnlyScale{"--scale", "SCALE", "Show only the results at this scale"};
const Option kMostResults{
    "--limit", "N",
    "Show only the newest N results. Default: 50\nas text, and 100000 as JSON or CSV"};
const Option kOffset{"--offset", "N", "Skip the newest N results", "0"};
const Option kUntrusted{
    .names = "--untrusted", .help = "Also show results of untrusted commits", .kind = kSwitch};

constexpr int kPointsForPeople = 50;
constexpr int kMostPoints = 100000;

absl::StatusOr<int> ShowHistory(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments, Format::kCsv));
  const bool is_csv = output.render_options().format == Format::kCsv;
  stored::HistoryRequest request;
  request.set_case_name(PrintableLine(arguments.Text(kCaseName)));
  request.set_scale(Lowercase(PrintableLine(arguments.Text(kOnlyScale))));
  request.set_with_untrusted(arguments.Has(kUntrusted));
  request.set_limit(is_csv || output.is_json() ? kMostPoints : kPointsForPeople);
  if (arguments.Has(kMostResults)) {
    ASSIGN_OR_RETURN(const int limit, arguments.Count(kMostResults, 1, kMostPoints));
    request.set_limit(limit);
  }
  ASSIGN_OR_RETURN(const int offset, arguments.Count(kOffset, 0, 1'000'000'000));
  request.set_offset(offset);

  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(*request.mutable_project(), ReadProjectFilter(arguments, session));
  ASSIGN_OR_RETURN(const stored::History history, ArchiveClient(session).History(request));
  Document document = LayOutHistory(history);
  if (history.lines().empty() && offset == 0 && !request.with_untrusted())
    document.headline += " Those of untrusted commits show only with --untrusted.";
  if (!is_csv) return output.ShowWhatIsWhole(document, history);
  if (history.has_next_offset())
    Say(fmt::format("For older ones, pass --offset {}.", history.next_offset()));
  RETURN_IF_ERROR(Print(HistoryCsv(history)));
  return output.StatusFor(history.damage());
}

}  // namespace

CliCommand HistoryCommand() {
  return {{"history",
           "List a case's results, series by series",
           {kCaseName, kOnlyScale, kMostResults, kOffset, kUntrusted, kSkipDamaged, kTableFormat},
           "  benchctl history merge_upsert_10pct\n"
           "  benchctl history merge_upsert_10pct --format csv >merge.csv"},
          ShowHistory};
}

}  // namespace bench
