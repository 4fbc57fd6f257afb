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

Cases Filtered(const v1::Report& report, const CaseFilter& filter) {
  Cases cases = WorstFirst(report);
  std::erase_if(cases, [&](const v1::CaseReport* judged) {
    const auto has_verdict = [&](const Measure& measure) {
      return Word(measure.Of(*judged).verdict()) == filter.show;
    };
    const std::vector<Measure> measures = MeasuresIn(*judged);
    bool is_shown = true;
    if (filter.show == "regressed") is_shown = judged->regression();
    if (filter.show == "same")
      is_shown = !measures.empty() && std::ranges::all_of(measures, has_verdict);
    if (filter.show == "inconclusive") is_shown = IsOpen(*judged);
    if (filter.show == "cleared") is_shown = IsCleared(*judged);
    if (filter.show == "better") is_shown = std::ranges::any_of(measures, has_verdict);
    const std::string names = Lowercase(judged->suite() + "/" + judged->name());
    return !is_shown || names.find(Lowercase(Trim(filter.text))) == std::string::npos;
  });
  if (filter.sort == "name") std::ranges::sort(cases, {}, &v1::CaseReport::name);
  for (const Measure& measure : ListedMeasures()) {
    if (measure.name != filter.sort) continue;
    std::ranges::stable_sort(cases, std::greater(), [&](const v1::CaseReport* judged) {
      return measure.Of(*judged).ratio();
    });
  }
  return cases;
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

json Options(const std::vector<std::pair<std::string, std::string>>& options,
             const std::string& chosen) {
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
  std::vector<std::pair<std::string, std::string>> orders = {{"", "Worst first"},
                                                             {"name", "By name"}};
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
                {"history", links == Links::kServed ? HistoryAddress(judged->name()) : ""},
                {"remarks", Remarks(report, *judged)}};
    for (const auto& [measure, scale] : columns)
      row["cells"].push_back(MeasureCell(report, measure->Of(*judged), *measure, scale));
    values["rows"].push_back(std::move(row));
  }
  values["count"] = std::cmp_equal(cases.size(), report.cases_size())
                        ? Count(cases.size(), "case")
                        : fmt::format("{} of {}", cases.size(), Count(report.cases_size(), "case"));
  values["overall"] = DescribeOverall(report);
  values["margin"] = report.paired() ? fmt::format("A cleared case is less than {:.3g}% worse.",
                                                   100 * MarginOf(report.spec().settings()))
                                     : "";
  values["form"] = false;
  if (links == Links::kServed && report.cases_size() > 1) {
    values["form"] = {{"typed", filter.text},
                      {"orders", Options(orders, filter.sort)},
                      {"kinds", Options({{"", "All"},
                                         {"regressed", "Regressed"},
                                         {"better", "Better"},
                                         {"inconclusive", "Open"},
                                         {"cleared", "Cleared"},
                                         {"same", "Same"}},
                                        filter.show)}};
  }
  return values;
}

}  // namespace bench
