#include "report/announcement.h"

#include <fmt/core.h>

#include <span>

#include "analysis/measures.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/history_report.h"
#include "report/phrases.h"
#include "report/render.h"
#include "report/why.h"

namespace bench {

std::string RenderAnnouncement(const std::string& commit,
                               const std::vector<ConfirmedRegression>& found) {
  return FitComment(found.size(), [&](size_t shown) {
    Section figures;
    Section why{.title = "Why"};
    for (const auto& [change, report, page] : std::span(found).first(shown)) {
      std::string line =
          Literal(change.case_name()) + " " + DescribeShift(change.measure(), change.ratio());
      const auto judged =
          std::ranges::find(report.cases(), change.case_name(), &v1::CaseReport::name);
      if (judged != report.cases().end()) {
        const Measure measure = MeasureNamed(change.measure());
        if (const v1::Estimate estimate = measure.Of(*judged); estimate.has_low()) {
          line += fmt::format(", from {} to {} ({})", Amount(estimate.base(), measure),
                              Amount(CandidateToShow(report, estimate), measure),
                              IntervalOfChange(estimate.low(), estimate.high()));
        }
        std::ranges::move(WhySection(report, {&*judged}).notes, std::back_inserter(why.notes));
      }
      figures.notes.push_back({fmt::format("{}. See [job {}]({}). This is change {}.", line,
                                           change.job(), page, change.id())});
    }
    Document document{fmt::format("This pull request's commit {} has {} on the default branch, "
                                  "confirmed with fresh samples.",
                                  Literal(ShortCommit(commit)), Count(found.size(), "regression")),
                      {figures}};
    if (!why.notes.empty()) document.sections.push_back(std::move(why));
    document.sections.push_back({.paragraph = "If that is intended, an operator can mark it with " +
                                              Literal("benchctl expect CHANGE NOTE") + "."});
    return ToMarkdown(document);
  });
}

}  // namespace bench
