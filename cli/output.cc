#include "cli/output.h"

#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/folders.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "report/document.h"
#include "report/json_report.h"
#include "report/phrases.h"
#include "report/rows.h"

namespace bench {

using namespace options;

absl::Status Print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  // A reader such as `head` may leave early.
  return written || errno == EPIPE ? absl::OkStatus() : SystemError("write the output");
}

std::vector<Option> Output::WithOptions(std::vector<Option> own) {
  return WithGroup(std::move(own), "The report and the exit status",
                   {kFormat, kAllCases, kIncludeMetrics, kCi, kMaxRegressions, kMaxUnsettled});
}

absl::StatusOr<Output> Output::Read(const Arguments& arguments, std::optional<Format> extra) {
  const std::vector<std::string> names = {"text", "markdown", "json", "csv", "html"};
  std::vector<std::string> choices(names.begin(), names.begin() + 3);
  if (extra) choices.push_back(names.at(static_cast<size_t>(*extra)));
  ASSIGN_OR_RETURN(const std::string format, arguments.Choice(kFormat, choices));
  Output output;
  output.render_.format = static_cast<Format>(std::ranges::find(names, format) - names.begin());
  output.render_.include_metrics = arguments.Has(kIncludeMetrics);
  output.render_.all_cases = arguments.Has(kAllCases);
  std::optional<size_t> columns = TerminalColumns(STDOUT_FILENO);
  if (size_t given = 0; absl::SimpleAtoi(Variable("COLUMNS"), &given)) columns = given;
  output.render_.columns = std::clamp<size_t>(columns.value_or(80), 40, 140);
  output.render_.shorten_names = columns.has_value();
  output.is_gate_ = arguments.Has(kCi);
  output.skips_damaged_ = arguments.Has(kSkipDamaged);
  ASSIGN_OR_RETURN(output.tolerance_.regressions, arguments.Count(kMaxRegressions, 0, 1000000));
  ASSIGN_OR_RETURN(output.tolerance_.open_cases, arguments.Count(kMaxUnsettled, 0, 1000000));
  return output;
}

absl::StatusOr<int> Output::Confirm(const std::string& sentence,
                                    const nlohmann::ordered_json& fields) const {
  RETURN_IF_ERROR(Print(is_json() ? Dump(fields) : Printable(sentence) + "\n"));
  return 0;
}

absl::StatusOr<int> Output::Show(const Document& document,
                                 const google::protobuf::Message& row) const {
  RETURN_IF_ERROR(Print(is_json() ? RowToJson(row) : Render(document, render_)));
  return 0;
}

absl::Status RequireSuccess(const v1::Report& report) {
  if (report.state() == v1::SUCCEEDED) return absl::OkStatus();
  if (report.state() != v1::FAILED) return Failure("job {} was cancelled.", report.job());
  if (report.ending().cause() == v1::Ending::BAD_INPUT)
    return BadInput("{}", report.ending().message());
  return Failure("{}\nThe whole log: benchctl logs {}", report.ending().message(), report.job());
}

absl::StatusOr<int> Output::Conclude(const v1::Report& report) const {
  RETURN_IF_ERROR(Print(Render(report, render_)));
  return StatusFor(report);
}

absl::StatusOr<int> Output::StatusFor(const v1::Report& report) const {
  if (report.state() == v1::FAILED && isatty(STDOUT_FILENO) == 1) {
    return Failure("the whole log: benchctl logs {}",
                   report.job());  // The reason is on the screen.
  }
  const Outcome outcome = OutcomeOf(report, tolerance_);
  const bool has_not_succeeded = report.state() == v1::FAILED || report.state() == v1::CANCELLED;
  if (has_not_succeeded && (!is_gate_ || outcome != Outcome::kRegressed))
    return RequireSuccess(report);
  const CaseCounts counts = CountCases(report);
  if (outcome == Outcome::kRegressed) {
    return StatusFor(outcome,
                     fmt::format("found {}, and allows {}", Count(counts.regressed, "regression"),
                                 tolerance_.regressions));
  }
  if (report.state() != v1::SUCCEEDED)
    return StatusFor(outcome, "can't pass: the job has not ended");
  if (counts.open == 0 || !HasOutcome(report))
    return StatusFor(outcome, "can't pass: no case was compared");
  return StatusFor(outcome, fmt::format("can't pass with {}, since --max-unsettled is {}",
                                        Count(counts.open, "open case"), tolerance_.open_cases));
}

absl::StatusOr<int> Output::StatusFor(Outcome outcome, const std::string& why) const {
  if (!is_gate_ || outcome == Outcome::kClear) return 0;
  if (outcome == Outcome::kIncomplete) return Failure("--ci {}.", why);
  Say(fmt::format("benchctl: --ci {}.", why));
  return 1;
}

absl::StatusOr<int> Output::StatusFor(
    const google::protobuf::RepeatedPtrField<std::string>& damage) const {
  for (const std::string& sentence : damage) Say("Warning: " + sentence);
  if (damage.empty() || skips_damaged_) return 0;
  return Failure("damage has left something out. Mend it, or accept that with --skip-damaged.");
}

}  // namespace bench
