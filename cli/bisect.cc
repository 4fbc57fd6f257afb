#include <nlohmann/json.hpp>

#include "analysis/bisection.h"
#include "base/pause.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "proto/history.grpc.pb.h"
#include "report/history_report.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;
using enum Connection::Patience;
using history_record::Bisection;
using History = history_record::History::Stub;

const Option kGood{.names = "GOOD", .help = "An older commit or release", .kind = kRequired};
const Option kBad{.names = "BAD", .help = "A newer one", .kind = kRequired};
const Option kMeasure{"--measure", "WHAT",
                      "time, memory, failure or a counter's name.\nDefault: what changed most"};

absl::StatusOr<history_record::BisectRequest> ReadRequest(const Arguments& arguments) {
  if (!arguments.Has(kCase))
    return BadInput("name the case to follow, with --case. `benchctl list` has them.");
  history_record::BisectRequest request;
  v1::Submission& submission = *request.mutable_submission();
  ASSIGN_OR_RETURN(submission, ReadSubmission(arguments, v1::COMPARE));
  for (const Option* end : {&kGood, &kBad}) {
    if (arguments.Text(*end).empty()) return arguments.Refuse(*end, "a ref");
  }
  submission.set_base_ref(arguments.Text(kGood));
  submission.set_candidate_ref(arguments.Text(kBad));
  const std::string measure = PrintableLine(arguments.Text(kMeasure));
  const std::string word = Lowercase(measure);
  const bool is_counter = !word.empty() && word != "time" && word != "memory" && word != kFailure;
  request.set_measure(is_counter ? std::string(kCounter) + measure : word);
  return request;
}

absl::StatusOr<Bisection> Follow(Session& session, const history_record::Id& id) {
  for (int64_t watched = 0;;) {
    ASSIGN_OR_RETURN(Bisection bisection,
                     Ask(session.connection(), kLasting, &History::GetBisection, id));
    if (HasEnded(bisection)) return bisection;
    if (!bisection.awaits_job() || *bisection.jobs().rbegin() == watched) {
      RETURN_IF_ERROR(Pause(0.05, StopRequested));
      continue;
    }
    if (bisection.stage() == Bisection::SEARCHING) {
      Say(fmt::format("Searching, with {} left", bisection.bad() - bisection.good()));
    } else {
      Say(bisection.stage() == Bisection::CONFIRMING_ENDS ? "Confirming the difference"
                                                          : "Confirming the culprit");
    }
    RETURN_IF_ERROR(session.Watch(watched = *bisection.jobs().rbegin()).status());
  }
}

absl::StatusOr<int> Bisect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(history_record::BisectRequest request, ReadRequest(arguments));
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  RETURN_IF_ERROR(session.LeaveCredentialsFor(*request.mutable_submission()->mutable_settings()));
  ASSIGN_OR_RETURN(const Bisection started,
                   Ask(session.connection(), kLasting, &History::StartBisection, request));
  history_record::Id id;
  id.set_id(started.id());
  const absl::StatusOr<Bisection> ended = Follow(session, id);
  if (absl::IsCancelled(ended.status()))
    Ask(session.connection(), kLastWords, &History::CancelBisection, id).IgnoreError();
  RETURN_IF_ERROR(ended.status());
  RETURN_IF_ERROR(Print(output.is_json()
                            ? Dump(BisectionJson(*ended))
                            : Render(LayOutBisection(*ended), output.render_options())));
  if (ended->stage() == Bisection::CANCELLED) return Failure("the bisection was cancelled.");
  if (ended->stage() != Bisection::FAILED) return 0;
  return ended->is_bad_input() ? BadInput("{}", ended->message()) : Failure("{}", ended->message());
}

}  // namespace

CliCommand BisectCommand() {
  return {
      {"bisect", "Find the commit or release at which a case changed",
       WithQueueOptions({kGood, kBad, kCase, kMeasure, kScale, kSeed, kNoiseThreshold, kMaxPairs,
                         kBudget, kFormat}),
       "  benchctl bisect rust-v0.31.1 main --case merge_upsert_10pct\n"
       "  benchctl bisect pypi:1.0.0 pypi:1.5.0 --case metadata_list_partitions --measure time"},
      Bisect};
}

}  // namespace bench
