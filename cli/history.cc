#include "base/text.h"
#include "cli/archive_session.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/archive_report.h"

namespace bench {
namespace {

using namespace options;

const Option kCaseName{.names = "CASE", .help = "A case's name", .kind = kRequired};
const Option kOnlyScale{"--scale", "SCALE", "Only its series at this scale"};
const Option kLimit{"--limit", "N", "The newest so many. Default: 50 as text, else 100000"};
const Option kOffset{"--offset", "N", "Before so many newer ones", "0"};
const Option kUntrusted{
    .names = "--untrusted", .help = "Also results of untrusted commits", .kind = kSwitch};

constexpr int kPointsForPeople = 50;
constexpr int kMostPoints = 100000;

absl::StatusOr<int> History(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments, Format::kCsv));
  const bool is_csv = output.render_options().format == Format::kCsv;
  stored::HistoryRequest request;
  request.set_case_name(PrintableLine(arguments.Text(kCaseName)));
  request.set_scale(Lowercase(PrintableLine(arguments.Text(kOnlyScale))));
  request.set_with_untrusted(arguments.Has(kUntrusted));
  request.set_limit(is_csv || output.is_json() ? kMostPoints : kPointsForPeople);
  if (arguments.Has(kLimit)) {
    ASSIGN_OR_RETURN(const int limit, arguments.Count(kLimit, 1, kMostPoints));
    request.set_limit(limit);
  }
  ASSIGN_OR_RETURN(const int offset, arguments.Count(kOffset, 0, 1'000'000'000));
  request.set_offset(offset);

  ASSIGN_OR_RETURN(ArchiveSession session, ArchiveSession::Open(arguments));
  ASSIGN_OR_RETURN(*request.mutable_project(), ProjectFilter(session.connection(), arguments));
  ASSIGN_OR_RETURN(const stored::History history, session.History(request));
  Document document = LayOutHistory(history);
  if (history.lines().empty() && offset == 0 && !request.with_untrusted())
    document.headline += " Those of untrusted commits show only with --untrusted.";
  if (!is_csv) return output.Show(document, history);
  if (history.has_next_offset())
    Say(fmt::format("For older ones, pass --offset {}.", history.next_offset()));
  RETURN_IF_ERROR(Print(HistoryCsv(history)));
  return 0;
}

}  // namespace

CliCommand HistoryCommand() {
  return {{"history",
           "List a case's results, series by series",
           {kCaseName, kOnlyScale, kLimit, kOffset, kUntrusted, kTableFormat},
           "  benchctl history merge_upsert_10pct\n"
           "  benchctl history merge_upsert_10pct --format csv >merge.csv"},
          History};
}

}  // namespace bench
