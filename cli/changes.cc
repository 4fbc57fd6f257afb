#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/archive_session.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/session.h"
#include "proto/history.grpc.pb.h"
#include "report/history_report.h"
#include "report/rows.h"

namespace bench {
namespace {

using namespace options;
using History = v1::history::History::Stub;

const Option kOfCase{"CASE", "", "Only this case's"};
const Option kLimit{"--limit", "N", "The newest so many", "50"};
const Option kBefore{"--before", "CHANGE", "Only those before this one", "0"};
const Option kChange{
    .names = "CHANGE", .help = "Its number in `benchctl changes`", .kind = kRequired};
const Option kNote{.names = "NOTE", .help = "Why. '' takes the mark off", .kind = kRequired};

absl::StatusOr<int> ListChanges(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  v1::history::ChangesRequest request;
  request.set_case_name(PrintableLine(arguments.Text(kOfCase)));
  ASSIGN_OR_RETURN(const int limit, arguments.Count(kLimit, 1, 1000));
  request.set_limit(limit);
  ASSIGN_OR_RETURN(const int before, arguments.Count(kBefore, 0, 1'000'000'000));
  request.set_before(before);
  ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  ASSIGN_OR_RETURN(*request.mutable_project(), ProjectFilter(*connection, arguments));
  ASSIGN_OR_RETURN(const auto listing,
                   Ask(*connection, Connection::Patience::kBrief, &History::ListChanges, request));
  return output.Show(LayOutChanges(listing), listing);
}

absl::StatusOr<int> Expect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  v1::history::Expectation request;
  ASSIGN_OR_RETURN(const int id, arguments.Count(kChange, 1, 1'000'000'000));
  request.set_change(id);
  request.set_note(Printable(arguments.Text(kNote)));
  ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  ASSIGN_OR_RETURN(const auto change,
                   Ask(*connection, Connection::Patience::kBrief, &History::Expect, request));
  return output.Confirm(fmt::format("Change {} is {}marked as expected.", id,
                                    change.has_expected() ? "" : "no longer "),
                        RowJson(change));
}

}  // namespace

CliCommand ChangesCommand() {
  return {{"changes",
           "List the steps and drifts of the watched branch",
           {kOfCase, kLimit, kBefore, kFormat},
           "  benchctl changes"},
          ListChanges};
}

CliCommand ExpectCommand() {
  return {{"expect",
           "Mark a change as expected",
           {kChange, kNote, kFormat},
           "  benchctl expect 3 'The price of checking for duplicate matches'"},
          Expect};
}

}  // namespace bench
