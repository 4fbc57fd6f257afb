#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/robust.h"
#include "analysis/rule.h"
#include "base/text.h"
#include "proto/job_kind.h"
#include "report/comparison_layout.h"
#include "report/document.h"
#include "report/job_commands.h"
#include "report/memory_layout.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using v1::CaseReport;

size_t CountStatus(const v1::Report& report, CaseReport::Status status) {
  return std::ranges::count(report.cases(), status, &CaseReport::status);
}

// Of a report with a regression, as in "x is 31% slower".
std::string WorstRegression(const v1::Report& report) {
  const auto cases = WorstFirst(report);
  const CaseReport& worst = **std::ranges::find_if(cases, &CaseReport::regression);
  return Literal(worst.name()) + " " + DescribeRegression(worst);
}

std::string RegressedHeadline(const v1::Report& report, const CaseCounts& counts) {
  std::string text = "Regressed. " + WorstRegression(report) + ".";
  if (counts.regressed == 1) return text;
  return text + fmt::format(" {} regressed.", Count(counts.regressed - 1, "more case"));
}

std::string Gains(const v1::Report& report) {
  std::vector<std::string> gains;
  for (const Measure& measure : ListedMeasures()) {
    const auto is_better = [&](const CaseReport& judged) {
      return measure.Of(judged).verdict() == v1::BETTER;
    };
    const auto count = std::ranges::count_if(report.cases(), is_better);
    if (count == 0) continue;
    const Measure::Words& words = measure.words;
    const double ratio = measure.Of(*std::ranges::find_if(report.cases(), is_better)).ratio();
    gains.push_back(report.cases_size() == 1
                        ? words.is + " " + ChangeInWords(ratio, measure)
                        : fmt::format("{} {} {}", count, count == 1 ? words.is : words.are,
                                      ratio < 1 ? words.less : words.more));
  }
  if (gains.empty()) return "";
  return (report.cases_size() == 1 ? " It " : " ") + Join(gains, " and ") + ".";
}

std::string ClearHeadline(const v1::Report& report, const CaseCounts& counts) {
  const v1::Settings& settings = report.spec().settings();
  const auto lacks_memory = [](const CaseReport& judged) {
    return IsCleared(judged) && !judged.has_memory();
  };
  // Result files are judged by their fastest samples, which rule out no margin.
  const std::string claim =
      !report.paired()
          ? "slower by its fastest sample"
          : fmt::format("more than {:.3g}% slower{}", 100 * MarginOf(settings),
                        std::ranges::any_of(report.cases(), lacks_memory) ? "" : " or hungrier");
  if (report.cases_size() == 1)
    return fmt::format("Clear. {} is not {}.{}", Literal(report.cases(0).name()), claim,
                       Gains(report));
  if (counts.cleared == 1)
    return fmt::format("Clear. The one case that both sides have is not {}.", claim);
  return fmt::format("Clear. None of {} cases is {}.{}", counts.cleared, claim, Gains(report));
}

// As in ", and x looks 90% slower".
std::string WorstSuspect(const v1::Report& report) {
  for (const CaseReport* judged : WorstFirst(report)) {
    if (judged->doubt() == CaseReport::WRONG_RESULTS)
      return fmt::format(", and in {} {}", Literal(judged->name()), WhyOpen(report, *judged));
    for (const Measure& measure : MeasuresIn(*judged)) {
      const v1::Estimate estimate = measure.Of(*judged);
      if (!estimate.looks_worse()) continue;
      return fmt::format(", and {} {} {}", Literal(judged->name()), measure.words.looks,
                         ChangeInWords(estimate.ratio(), measure));
    }
  }
  return "";
}

std::string RoughTime(double seconds) {
  if (seconds < 60) return Count(10 * static_cast<size_t>(seconds / 10 + 1), "second");
  if (seconds < 7200) return Count(std::lround(seconds / 60), "minute");
  return Count(std::lround(seconds / 3600), "hour");
}

std::string HowToGoOn(const v1::Report& report) {
  if (!report.paired()) return "";
  if (report.state() == v1::SUCCEEDED && std::ranges::none_of(report.cases(), CanGoOn))
    return " More pairs would not change that.";
  if (!report.sent_by().empty()) return " Send more pairs.";
  if (report.job() == 0) {
    const auto is_at_limit = [&](const CaseReport& judged) {
      return IsOpen(judged) && judged.pairs() >= report.spec().settings().max_pairs();
    };
    return std::ranges::any_of(report.cases(), is_at_limit) ? " Raise --max-pairs."
                                                            : " Record more pairs.";
  }
  const std::string command = Literal(CommandToContinue(report));
  const std::optional<double> seconds = SecondsToSettle(report);
  return seconds ? fmt::format(" {} needs about {}.", command, RoughTime(*seconds))
                 : fmt::format(" {} goes on from here.", command);
}

std::string IncompleteHeadline(const v1::Report& report, const CaseCounts& counts) {
  const int all = counts.open + counts.cleared;
  if (report.state() == v1::CANCELLED) {
    return fmt::format("Incomplete. Job {} was cancelled with {} of {} open{}.{}", report.job(),
                       counts.open, Count(all, "case"), WorstSuspect(report), HowToGoOn(report));
  }
  if (all == 0) return "Incomplete. Nothing was compared, since the two sides share no case.";
  return fmt::format("Incomplete. {} of {} {} still open{}.{}", counts.open, Count(all, "case"),
                     counts.open == 1 ? "is" : "are", WorstSuspect(report), HowToGoOn(report));
}

std::string Compared(const v1::Report& report) {
  if (report.spec().is_unaffected()) return kUnaffectedHeadline;
  const CaseCounts counts = CountCases(report);
  const Outcome outcome = OutcomeOf(report);
  if (outcome == Outcome::kRegressed) return RegressedHeadline(report, counts);
  return outcome == Outcome::kClear ? ClearHeadline(report, counts)
                                    : IncompleteHeadline(report, counts);
}

std::string MeasuredAlone(const v1::Report& report) {
  std::string text = fmt::format("Measured {} of {}", CountStatus(report, CaseReport::MEASURED),
                                 Count(report.cases_size(), "case"));
  std::vector<std::string> rest;
  if (const size_t failed = CountStatus(report, CaseReport::FAILED))
    rest.push_back(fmt::format("{} failed", failed));
  if (const size_t wrong = CountStatus(report, CaseReport::MISMATCH))
    rest.push_back(fmt::format("{} gave a wrong result", wrong));
  if (const size_t unsupported = CountStatus(report, CaseReport::UNSUPPORTED))
    rest.push_back(fmt::format("{} {} unsupported", unsupported, unsupported == 1 ? "is" : "are"));
  return text + (rest.empty() ? "" : "; " + Join(rest, " and ")) + ".";
}

std::string NotEnded(const v1::Report& report) {
  const std::string& phase = report.progress().phase();
  const int regressions = CountCases(report).regressed;
  return fmt::format("Job {} is {}{}{}.{}", report.job(), Word(report.state()),
                     phase.empty() ? "" : ": ", Literal(phase),
                     regressions == 0
                         ? ""
                         : fmt::format(" So far {} regressed: {}.", Count(regressions, "case"),
                                       WorstRegression(report)));
}

std::string Calibrated(const v1::Report& report) {
  std::vector<double> changes;
  for (const CaseReport& judged : report.cases()) {
    if (judged.time().has_smallest_change()) changes.push_back(judged.time().smallest_change());
  }
  if (changes.empty()) return "No noise figure: no case got enough pairs.";
  return fmt::format(
      "In {} pairs, this machine can show a change in time of {} in a typical case, and of {} in "
      "the noisiest.",
      report.spec().settings().max_pairs(), Percent(Median(changes)),
      Percent(std::ranges::max(changes)));
}

}  // namespace

std::string DescribeRegression(const CaseReport& judged) {
  if (judged.status() == CaseReport::MISMATCH)
    return judged.wrong().candidate() ? "gives a wrong result" : "gives a different result";
  if (judged.status() == CaseReport::REMOVED) return "was removed";
  if (judged.status() != CaseReport::COMPARED) return "fails on the candidate";
  std::vector<std::string> parts;
  for (const Measure& measure : ListedMeasures()) {
    const v1::Estimate estimate = measure.Of(judged);
    if (estimate.verdict() == v1::WORSE)
      parts.push_back(measure.words.is + " " + ChangeInWords(estimate.ratio(), measure));
  }
  // One counter, and of a store's the most telling.
  std::optional<Measure> cost;
  for (const Measure& measure : MeasuresIn(judged)) {
    if (IsCost(measure) && measure.Of(judged).verdict() == v1::WORSE &&
        (!cost || measure.metric == "store_requests"))
      cost = measure;
  }
  if (cost) {
    const v1::Estimate estimate = cost->Of(judged);
    parts.push_back(fmt::format("takes {} from {} to {}", Literal(cost->metric),
                                Number(estimate.base()), Number(estimate.candidate())));
  }
  return Join(parts, " and ");
}

std::string Headline(const v1::Report& report) {
  if (report.ending().cause() == v1::Ending::REFUSED)
    return fmt::format("Job {} was refused: its runner failed a check.", report.job());
  if (report.state() == v1::FAILED)
    return fmt::format("Job {} failed, so there is no verdict.", report.job());
  if (report.state() == v1::CANCELLED) {
    const bool has_verdicts = KindOf(report.spec()).compares_two_refs && !report.cases().empty();
    return has_verdicts ? Compared(report) : fmt::format("Job {} was cancelled.", report.job());
  }
  if (report.state() != v1::SUCCEEDED) return NotEnded(report);
  if (!report.explanations().empty() && report.spec().has_explaining())
    return DescribeCause(report.explanations(0));
  switch (report.spec().kind()) {
    case v1::COMPARE:
      return Compared(report);
    case v1::CALIBRATE:
      return Calibrated(report);
    case v1::MEMORY:
      return MemoryHeadline(report);
    case v1::RUN:
      return MeasuredAlone(report);
    case v1::LIST:
      return fmt::format("Job {} listed the cases.", report.job());
    case v1::DATA:
      return fmt::format("Job {} wrote the fixtures.", report.job());
    default:
      return fmt::format("Job {} succeeded.", report.job());
  }
}

}  // namespace bench
