#include "report/html/case_table.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/rule.h"
#include "base/text.h"
#include "report/comparison_layout.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using Cases = std::vector<const v1::CaseReport*>;

using Choice = std::pair<std::string, std::string>;  // A value, and what a form calls it.

const std::vector<Choice> kKinds = {{"", "All"},
                                    {"regressed", "Regressed"},
                                    {"better", "Better"},
                                    {"inconclusive", "Open"},
                                    {"cleared", "Cleared"},
                                    {"same", "Same"}};
constexpr size_t kMostRows = 1000;
// Beyond it, a line runs to the edge, so that one wild case does not flatten the others.
constexpr double kWidestRatio = 4;

// Where ratios lie in one column's little plots.
class RatioScale {
 public:
  RatioScale(const Cases& cases, const Measure& measure, double threshold)
      : band_(std::log1p(threshold)), most_(std::max(2 * band_, 0.02)), least_(-most_) {
    for (const v1::CaseReport* judged : cases) {
      const v1::Estimate estimate = measure.Of(*judged);
      if (!estimate.has_ratio()) continue;
      for (const double ratio : {estimate.ratio(), estimate.low(), estimate.high()}) {
        if (ratio <= 0) continue;
        const double kept = std::log(std::clamp(ratio, 1 / kWidestRatio, kWidestRatio));
        least_ = std::min(least_, kept);
        most_ = std::max(most_, kept);
      }
    }
  }

  json Plot(const v1::Estimate& estimate) const {
    const auto place = [&](bool is_known, double ratio) {
      return Across(Share(std::log(is_known ? ratio : estimate.ratio())));
    };
    return {{"x", place(true, estimate.ratio())},
            {"low", place(estimate.has_low(), estimate.low())},
            {"high", place(estimate.has_high(), estimate.high())},
            {"zero", Across(Share(0))},
            {"band_x", Across(Share(-band_))},
            {"band_width", Across(Share(band_) - Share(-band_))},
            {"is_open", estimate.verdict() == v1::INCONCLUSIVE}};
  }

 private:
  double Share(double log_ratio) const { return (log_ratio - least_) / (most_ - least_); }

  double band_;
  double most_;
  double least_;
};

// The values of CaseFilter::show that pick it.
std::vector<std::string> KindsOf(const v1::CaseReport& judged) {
  const std::vector<Measure> measures = MeasuresIn(judged);
  const auto having = [&](v1::Verdict verdict) {
    return std::ranges::count(measures, verdict,
                              [&](const Measure& measure) { return measure.Of(judged).verdict(); });
  };
  std::vector<std::string> kinds;
  if (judged.regression()) kinds.emplace_back("regressed");
  if (!measures.empty() && having(v1::SAME) == std::ssize(measures)) kinds.emplace_back("same");
  if (IsOpen(judged)) kinds.emplace_back("inconclusive");
  if (IsCleared(judged)) kinds.emplace_back("cleared");
  if (having(v1::BETTER) > 0) kinds.emplace_back("better");
  return kinds;
}

std::string NamesOf(const v1::CaseReport& judged) {
  return Lowercase(judged.suite() + "/" + judged.name());
}

// They come with the worst first.
Cases InOrder(Cases cases, const std::string& order) {
  if (order == "name") std::ranges::sort(cases, {}, &v1::CaseReport::name);
  for (const Measure& measure : ListedMeasures()) {
    if (measure.name != order) continue;
    std::ranges::stable_sort(cases, std::greater(), [&](const v1::CaseReport* judged) {
      return measure.Of(*judged).ratio();
    });
  }
  return cases;
}

Cases Filtered(const v1::Report& report, const CaseFilter& filter) {
  Cases cases = WorstFirst(report);
  const bool picks_kind = std::ranges::count(kKinds, filter.show, &Choice::first) > 0;
  std::erase_if(cases, [&](const v1::CaseReport* judged) {
    return (picks_kind && !filter.show.empty() &&
            std::ranges::count(KindsOf(*judged), filter.show) == 0) ||
           NamesOf(*judged).find(Lowercase(Trim(filter.text))) == std::string::npos;
  });
  return InOrder(std::move(cases), filter.sort);
}

json MeasureCell(const v1::Report& report, const v1::Estimate& estimate, const Measure& measure,
                 const RatioScale& scale) {
  json cell = {{"label", measure.words.title}, {"plot", false}, {"change", ""}, {"amounts", ""}};
  if (!estimate.has_ratio()) {
    if (estimate.has_candidate()) cell["amounts"] = Amount(estimate.candidate(), measure);
    return cell;
  }
  cell.update(
      {{"verdict", Word(estimate.verdict())},
       {"change", MarkedChange(estimate.ratio(), Word(estimate.verdict()))},
       {"interval", estimate.has_low() ? IntervalOfChange(estimate.low(), estimate.high()) : ""},
       {"amounts", Amount(estimate.base(), measure) + " → " +
                       Amount(CandidateToShow(report, estimate), measure)},
       {"plot", scale.Plot(estimate)}});
  return cell;
}

json Remarks(const v1::Report& report, const v1::CaseReport& judged) {
  json remarks = json::array();
  if (IsOpen(judged) && HasOutcome(report)) {
    remarks.push_back({{"verdict", "incomplete"}, {"text", "? open: " + WhyOpen(report, judged)}});
  } else if (judged.status() != v1::CaseReport::COMPARED) {
    remarks.push_back({{"verdict", judged.regression() ? "worse" : "faint"},
                       {"text", (judged.regression() ? "✕ " : "") + Word(judged.status())}});
  }
  if (std::ranges::count(report.excluded_cases(), judged.name()) > 0)
    remarks.push_back({{"verdict", "faint"}, {"text", "excluded from history"}});
  for (const Measure& measure : MeasuresIn(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    if (measure.metric.empty() || estimate.base() == estimate.candidate()) continue;
    const std::string verdict = Word(estimate.verdict());
    remarks.push_back(
        {{"verdict", verdict},
         {"text", fmt::format("{} {} {} → {} {}", Mark(verdict), measure.metric,
                              Number(estimate.base()), Number(estimate.candidate()), verdict)}});
  }
  return remarks;
}

json Options(const std::vector<Choice>& options, const std::string& chosen) {
  json all = json::array();
  for (const auto& [value, title] : options)
    all.push_back({{"value", value}, {"text", title}, {"is_chosen", value == chosen}});
  return all;
}

}  // namespace

json CaseTableValues(const v1::Report& report, const CaseFilter& filter, Links links) {
  Cases cases = Filtered(report, filter);
  const size_t found = cases.size();
  cases.resize(std::min(found, kMostRows));
  std::vector<std::pair<const Measure*, RatioScale>> columns;
  std::vector<Choice> orders = {{"", "Worst first"}, {"name", "By name"}};
  json values = {{"headers", json::array()}, {"rows", json::array()}};
  for (const Measure& measure : ListedMeasures()) {
    if (!measure.metric.empty()) continue;
    columns.emplace_back(&measure,
                         RatioScale(cases, measure, report.spec().settings().noise_threshold()));
    values["headers"].push_back(measure.words.title);
    orders.emplace_back(measure.name, "By change in " + measure.name);
  }
  for (const v1::CaseReport* judged : cases) {
    json row = {{"case", judged->name()},
                {"history", HistoryAddress(report, judged->name(), links)},
                {"names", NamesOf(*judged)},
                {"kinds", Join(KindsOf(*judged), " ")},
                {"remarks", Remarks(report, *judged)}};
    for (const auto& [measure, scale] : columns)
      row["cells"].push_back(MeasureCell(report, measure->Of(*judged), *measure, scale));
    values["rows"].push_back(std::move(row));
  }
  // A saved page sorts itself by these.
  for (const auto& [order, title] : links == Links::kNone ? orders : std::vector<Choice>()) {
    for (int place = 0; const v1::CaseReport* judged : InOrder(cases, order)) {
      values["rows"][std::ranges::find(cases, judged) - cases.begin()]["places"].push_back(
          {{"order", order}, {"place", place++}});
    }
  }
  values["count"] = std::cmp_equal(cases.size(), report.cases_size())
                        ? Count(cases.size(), "case")
                        : fmt::format("{} of {}", cases.size(), Count(report.cases_size(), "case"));
  values["overall"] = DescribeOverall(report);
  values["margin"] = report.paired() ? fmt::format("A cleared case is less than {:.3g}% worse.",
                                                   100 * MarginOf(report.spec().settings()))
                                     : "";
  values["form"] = false;
  if (report.cases_size() > 1) {
    values["form"] = {{"typed", filter.text},
                      {"is_in_page", links == Links::kNone},
                      {"orders", Options(orders, filter.sort)},
                      {"kinds", Options(kKinds, filter.show)}};
  }
  return values;
}

}  // namespace bench
