#include "report/html/sweep_page.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "proto/job_state.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr double kSweepPlotHeight = 140;  // As in sweep.html.
constexpr size_t kMostLabelledVersions = 5;
constexpr size_t kMostPlottedCases = 200;

// On a scale of logarithms, where twice and half are equally far. Null if nothing was compared.
json PlotOfRatios(const Sweep& sweep, const std::string& name, const Measure& measure) {
  const std::vector<std::string>& refs = sweep.refs();
  // With room around it, so that a wobble of one percent does not look like a cliff.
  double least = 1 / 1.1;
  double most = 1.1;
  std::map<size_t, v1::Estimate> estimates;
  for (size_t i = 1; i < refs.size(); ++i) {
    const std::optional<v1::Estimate> estimate = sweep.Find(name, i, measure);
    if (!estimate) continue;
    estimates[i] = *estimate;
    least = std::min(least, estimate->ratio() / 1.1);
    most = std::max(most, estimate->ratio() * 1.1);
  }
  if (estimates.empty()) return {};
  const auto y = [&](double ratio) {
    return std::lround(kSweepPlotHeight * std::log(most / std::clamp(ratio, least, most)) /
                       std::log(most / least));
  };
  const auto x = [&](size_t i) {
    return Across((static_cast<double>(i) + 0.5) / static_cast<double>(refs.size()));
  };

  json plot = {{"name", measure.words.title}};
  for (const double ratio : {least, 1.0, most}) {
    if (ratio == 1 || std::abs(y(ratio) - y(1)) > 14)
      plot["ticks"].push_back({{"y", y(ratio)}, {"label", ratio == 1 ? "0%" : Change(ratio)}});
  }
  for (size_t i = 0; i < refs.size(); ++i) {
    if (refs.size() <= kMostLabelledVersions || i == 0 || i + 1 == refs.size())
      plot["versions"].push_back({{"x", x(i)}, {"label", Shorten(ShortRef(refs[i]), 14)}});
  }
  plot["dots"].push_back({{"x", x(0)},
                          {"y", y(1)},
                          {"low", y(1)},
                          {"high", y(1)},
                          {"verdict", "faint"},
                          {"mark", ""},
                          {"description", refs[0]}});
  for (const auto& [i, estimate] : estimates) {
    const std::string verdict = Word(estimate.verdict());
    if (i == 1 || estimates.contains(i - 1)) {
      plot["segments"].push_back({{"x1", x(i - 1)},
                                  {"y1", y(i == 1 ? 1 : estimates[i - 1].ratio())},
                                  {"x2", x(i)},
                                  {"y2", y(estimate.ratio())}});
    }
    plot["dots"].push_back(
        {{"x", x(i)},
         {"y", y(estimate.ratio())},
         {"low", y(estimate.has_low() ? estimate.low() : least)},
         {"high", y(estimate.has_high() ? estimate.high() : most)},
         {"verdict", verdict},
         {"mark", Mark(verdict)},
         {"description", fmt::format("{}: {} {}", refs[i], Change(estimate.ratio()), verdict)}});
  }
  return plot;
}

}  // namespace

std::string SweepPage(const Sweep& sweep, Links links) {
  Document document = sweep.LayOut();
  const Section jobs = document.sections.back();
  document.sections.pop_back();
  json values = SectionValues(document.sections);
  values["project"] = sweep.reports()[0].spec().project();
  for (size_t i = 0; i < jobs.notes.size(); ++i) {
    const v1::Report& report = sweep.reports()[i];
    values["jobs"].push_back({{"text", jobs.notes[i].text},
                              {"output", jobs.notes[i].output},
                              {"job", links == Links::kServed ? json(report.job()) : json()}});
    if (links == Links::kServed && IsOpen(report.state())) values["is_live"] = true;
  }
  values["headline"] = WithoutMarks(document.headline);
  values["outcome"] = Word(sweep.outcome());
  for (const std::string& name : sweep.case_names()) {
    json plots = json::array();
    for (const Measure& measure : ListedMeasures()) {
      if (json plot = PlotOfRatios(sweep, name, measure); !plot.is_null())
        plots.push_back(std::move(plot));
    }
    if (!plots.empty() && values["cases"].size() < kMostPlottedCases)
      values["cases"].push_back({{"case", name}, {"plots", std::move(plots)}});
  }
  return FillPage("sweep.html", "Sweep", values, links);
}

}  // namespace bench
