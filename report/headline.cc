#include <fmt/core.h>

#include <algorithm>

#include "analysis/case_judge.h"
#include "analysis/robust.h"
#include "base/text.h"
#include "report/document.h"
#include "report/memory_layout.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using v1::CaseReport;

template <typename Predicate>
size_t CountCases(const v1::Report& report, Predicate predicate) {
  return std::ranges::count_if(report.cases(), predicate);
}

size_t CountStatus(const v1::Report& report, CaseReport::Status status) {
  return CountCases(report, [&](const CaseReport& judged) { return judged.status() == status; });
}

// "1 is faster, 2 are new and 3 fail".
class Tally {
 public:
  Tally& Add(size_t number, std::string_view one, std::string_view many) {
    if (number > 0) parts_.push_back(fmt::format("{} {}", number, number == 1 ? one : many));
    return *this;
  }
  void Add(std::string part) {
    if (!part.empty()) parts_.push_back(std::move(part));
  }
  Tally& AddAre(size_t number, const std::string& what) {
    return Add(number, "is " + what, "are " + what);
  }

  // `lead`, then the parts. Nothing if there are none.
  std::string After(const std::string& lead) const {
    if (parts_.size() <= 1) return parts_.empty() ? "" : lead + parts_[0];
    return lead + Join({parts_.begin(), parts_.end() - 1}, ", ") + " and " + parts_.back();
  }

 private:
  std::vector<std::string> parts_;
};

Tally& AddUncompared(const v1::Report& report, Tally& tally) {
  const size_t broken_before = CountCases(report, [](const CaseReport& judged) {
    return judged.status() == CaseReport::FAILED && !judged.regression();
  });
  return tally.Add(broken_before, "fails on the base", "fail on the base")
      .AddAre(CountStatus(report, CaseReport::NEW), "new")
      .Add(CountStatus(report, CaseReport::INCOMPARABLE), "has a new version and is not comparable",
           "have new versions and are not comparable")
      .AddAre(CountStatus(report, CaseReport::UNSUPPORTED), "unsupported");
}

std::string Regressed(const v1::Report& report, size_t regressions) {
  const auto cases = WorstFirst(report);
  const CaseReport& worst = **std::ranges::find_if(cases, &CaseReport::regression);
  Tally rest;
  AddUncompared(report, rest);
  return fmt::format("{} of {} regressed{} {} {}{}.", regressions, Count(cases.size(), "case"),
                     regressions == 1 ? ":" : "; the worst,",
                     Literal(worst.name()) + (regressions == 1 ? "" : ","),
                     DescribeRegression(worst), rest.After("; also, "));
}

std::string RegressedSoFar(const v1::Report& report) {
  const size_t regressions = CountCases(report, &CaseReport::regression);
  if (regressions == 0) return "";
  const auto cases = WorstFirst(report);
  const CaseReport& worst = **std::ranges::find_if(cases, &CaseReport::regression);
  return fmt::format(" So far {} regressed: {} {}.", Count(regressions, "case"),
                     Literal(worst.name()), DescribeRegression(worst));
}

// What the report's one case showed, with each finding once.
std::string DescribeOnlyCase(const CaseReport& judged, double threshold) {
  Tally findings;
  Tally open;
  for (const Measure& measure : MeasuresIn(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    if (estimate.verdict() == v1::BETTER) {
      findings.Add(measure.words.is + " " + ChangeInWords(estimate.ratio(), measure));
    } else if (estimate.verdict() == v1::INCONCLUSIVE && !IsCost(measure)) {
      open.Add(measure.name);
    } else if (measure.name == TimeMeasure().name) {
      findings.Add(fmt::format("is within {:.3g}% in time", 100 * threshold));
    }
  }
  findings.Add(open.After("is inconclusive in "));
  if (HasChangedMetric(judged)) findings.Add("has changed counters");
  return findings.After(Literal(judged.name()) + " ");
}

std::string NotRegressed(const v1::Report& report) {
  const auto compared = [&](auto predicate) {
    return CountCases(report, [&](const CaseReport& judged) {
      return judged.status() == CaseReport::COMPARED && predicate(judged);
    });
  };
  const auto with = [&](const Measure& measure, v1::Verdict verdict) {
    return compared([&](const CaseReport& judged) {
      return measure.IsIn(judged) && measure.Of(judged).verdict() == verdict;
    });
  };
  const double threshold = 100 * report.spec().settings().noise_threshold();
  Tally tally;
  tally.AddAre(with(TimeMeasure(), v1::BETTER), "faster")
      .AddAre(with(TimeMeasure(), v1::SAME), fmt::format("within {:.3g}% in time", threshold))
      .AddAre(with(TimeMeasure(), v1::INCONCLUSIVE),
              report.rule() >= 2 ? "inconclusive in time" : "inconclusive");
  // The same cases come up again here. Rule 1 counted them in the same breath.
  Tally besides;
  Tally& again = report.rule() >= 2 ? besides : tally;
  for (const Measure& measure : ListedMeasures().subspan(1)) {
    const Measure::Words& words = measure.words;
    const std::string& better =
        measure.VerdictOn(/*rise=*/true) == v1::BETTER ? words.more : words.less;
    again.Add(with(measure, v1::BETTER), words.is + " " + better, words.are + " " + better)
        .AddAre(with(measure, v1::INCONCLUSIVE), "inconclusive in " + measure.name);
  }
  again.Add(compared(HasChangedMetric), "has changed counters", "have changed counters");

  std::string verdict = compared(IsSettled) > 0 ? "No regression found" : "No verdict";
  const std::optional<std::string> suspect = DescribeSuspect(report);
  if (suspect) verdict = "No verdict yet, but " + *suspect;
  if (report.rule() >= 2 && report.cases_size() == 1) {
    return verdict +
           (suspect ? ""
                    : ": " + DescribeOnlyCase(report.cases(0),
                                              report.spec().settings().noise_threshold())) +
           ".";
  }
  return AddUncompared(report, tally)
             .After(fmt::format("{}: of {}, ", verdict, Count(report.cases_size(), "case"))) +
         besides.After("; among them, ") + ".";
}

std::string Compared(const v1::Report& report) {
  const size_t regressions = CountCases(report, &CaseReport::regression);
  const size_t removed = CountStatus(report, CaseReport::REMOVED);
  if (regressions == removed && CountStatus(report, CaseReport::COMPARED) == 0) {
    Tally tally;
    tally.Add(removed, "was removed", "were removed");
    const std::string lead = fmt::format(": of {}, ", Count(report.cases_size(), "case"));
    return "Nothing was compared" + AddUncompared(report, tally).After(lead) + ".";
  }
  return regressions > 0 ? Regressed(report, regressions) : NotRegressed(report);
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
  if (judged.status() == CaseReport::MISMATCH) return "gives a different result";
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

std::optional<std::string> DescribeSuspect(const v1::Report& report) {
  const double threshold = report.spec().settings().noise_threshold();
  for (const CaseReport* judged : WorstFirst(report)) {
    if (!IsSuspect(*judged, threshold)) continue;
    for (const Measure& measure : MeasuresIn(*judged)) {
      const v1::Estimate estimate = measure.Of(*judged);
      if (!LooksWorse(measure, estimate, threshold)) continue;
      return fmt::format("{} {} {} and needs more pairs", Literal(judged->name()),
                         measure.words.looks, ChangeInWords(estimate.ratio(), measure));
    }
    return Literal(judged->name()) +
           " seems to fail more often on the candidate and needs more pairs";
  }
  return std::nullopt;
}

std::string Headline(const v1::Report& report) {
  if (report.ending().cause() == v1::Ending::REFUSED)
    return fmt::format("Job {} was refused: its runner failed a check.", report.job());
  if (report.state() == v1::FAILED)
    return fmt::format("Job {} failed, so there is no verdict.", report.job());
  if (report.state() == v1::CANCELLED) return fmt::format("Job {} was cancelled.", report.job());
  if (report.state() != v1::SUCCEEDED) {
    const std::string& phase = report.progress().phase();
    return fmt::format("Job {} is {}{}{}.{}", report.job(), Word(report.state()),
                       phase.empty() ? "" : ": ", Literal(phase), RegressedSoFar(report));
  }
  if (report.spec().is_unaffected()) return kUnaffectedHeadline;
  if (report.spec().kind() == v1::COMPARE) return Compared(report);
  if (report.spec().kind() == v1::CALIBRATE) return Calibrated(report);
  if (report.spec().kind() == v1::MEMORY) return MemoryHeadline(report);
  if (!report.explanations().empty()) return DescribeCause(report.explanations(0));
  if (report.spec().kind() != v1::RUN) return fmt::format("Job {} succeeded.", report.job());
  Tally tally;
  tally.Add(CountStatus(report, CaseReport::FAILED), "failed", "failed")
      .AddAre(CountStatus(report, CaseReport::UNSUPPORTED), "unsupported");
  return fmt::format("Measured {} of {}{}.", CountStatus(report, CaseReport::MEASURED),
                     Count(report.cases_size(), "case"), tally.After("; "));
}

}  // namespace bench
