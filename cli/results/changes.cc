#include <nlohmann/json.hpp>

#include "analysis/rule.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/history_client.h"
#include "flags/measuring.h"
#include "report/history_report.h"
#include "report/net_changes_report.h"
#include "report/rows.h"

namespace bench {
namespace {

using namespace options;

const Option kOfCase{"CASE", "", "Show only the changes of this case"};
const Option kLimit{"--limit", "N", "Show only the newest N changes", "50"};
const Option kBefore{"--before", "CHANGE", "Show only changes older than this one", "0"};
const Option kSince{
    "--since", "REF",
    "Show instead how far each case has moved since\nthis tag or commit of the default branch"};
const Option kUntil{"--until", "REF", "With --since: up to this one, and not the head"};
const Option kChange{
    .names = "CHANGE", .help = "Its number in `benchctl changes`", .kind = kRequired};
const Option kReason{
    .names = "NOTE", .help = "Why it was expected. '' takes the mark off", .kind = kRequired};

absl::StatusOr<int> ShowNetChanges(const Arguments& arguments, const Output& output) {
  if (arguments.Has(kOfCase) || arguments.HasFlag(kLimit) || arguments.HasFlag(kBefore))
    return BadInput("--since shows all cases at once. Leave out CASE, --limit and --before.");
  double margin = kUsualMargin;
  if (arguments.Has(kMargin)) {
    ASSIGN_OR_RETURN(margin, ReadShare(arguments, kMargin, kMarginLimit));
  }
  v1::history::NetChangesRequest request;
  request.set_since(PrintableLine(Trim(arguments.Text(kSince))));
  request.set_until(PrintableLine(Trim(arguments.Text(kUntil))));
  if (arguments.Has(kProject) || arguments.Has(kRepo))
    *request.mutable_project() = ReadProject(arguments);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(auto net, HistoryClient(session).NetChanges(request));
  SetMargin(margin, net);
  RETURN_IF_ERROR(Print(output.is_json()
                            ? NetChangesToJson(net, margin)
                            : Render(LayOutNetChanges(net, margin), output.render_options())));
  const Outcome outcome = OutcomeOf(net, output.tolerance());
  const absl::Status whole = output.StatusFor(net.damage()).status();
  // What is left out can't take a regression back.
  if (!arguments.Has(kCi) || outcome != Outcome::kRegressed) RETURN_IF_ERROR(whole);
  return output.StatusFor(
      outcome, outcome == Outcome::kRegressed
                   ? "found " + Count(CountCases(net).regressed, "regression")
                   : "can't pass while the answer is not known. The report says how to settle it");
}

absl::StatusOr<int> ListChanges(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  if (arguments.Has(kSince) || arguments.Has(kUntil)) return ShowNetChanges(arguments, output);
  for (const Option* option : {&kCi, &kMargin, &kMaxUnsettled, &kMaxRegressions}) {
    if (arguments.HasFlag(*option))
      return BadInput("{} judges a span of commits. Add --since REF.", option->names);
  }
  v1::history::ChangesRequest request;
  request.set_case_name(PrintableLine(arguments.Text(kOfCase)));
  ASSIGN_OR_RETURN(const int limit, arguments.Count(kLimit, 1, 1000));
  request.set_limit(limit);
  ASSIGN_OR_RETURN(const int before, arguments.Count(kBefore, 0, 1'000'000'000));
  request.set_before(before);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(*request.mutable_project(), ReadProjectFilter(arguments, session));
  ASSIGN_OR_RETURN(const auto listing, HistoryClient(session).Changes(request));
  return output.ShowWhatIsWhole(LayOutChanges(listing), listing);
}

absl::StatusOr<int> Expect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  v1::history::Expectation request;
  ASSIGN_OR_RETURN(const int id, arguments.Count(kChange, 1, 1'000'000'000));
  request.set_change(id);
  request.set_note(Printable(arguments.Text(kReason)));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const auto change, HistoryClient(session).Expect(request));
  return output.Confirm(fmt::format("Change {} is {}marked as expected.", id,
                                    change.has_expected() ? "" : "no longer "),
                        RowJson(change));
}

}  // namespace

CliCommand ChangesCommand() {
  return {{"changes",
           "List the changes found on the watched branch",
           {kOfCase, kLimit, kBefore, kSince, kUntil, kRepo, kFormat, kMargin, kCi, kMaxRegressions,
            kMaxUnsettled, kSkipDamaged},
           "  benchctl changes\n"
           "  benchctl changes --since rust-v0.31.1 --format markdown\n"
           "  benchctl changes --since rust-v0.31.1 --margin 3% --ci"},
          ListChanges};
}

CliCommand ExpectCommand() {
  return {{"expect",
           "Mark a change as expected",
           {kChange, kReason, kFormat},
           "  benchctl expect 3 'The price of checking for duplicate matches'"},
          Expect};
}

}  // namespace bench
