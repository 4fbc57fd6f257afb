#include "report/sweep_report.h"

#include <algorithm>
#include <set>

#include "analysis/rule.h"
#include "base/text.h"
#include "report/history_report.h"
#include "report/json_report.h"
#include "report/phrases.h"

namespace bench {

namespace {

using Json = nlohmann::ordered_json;

}  // namespace

Sweep::Sweep(std::vector<v1::Report> reports)
    : reports_(std::move(reports)), refs_{reports_.front().spec().base().ref()} {
  std::set<std::string> seen;
  for (const v1::Report& report : reports_) {
    for (int i = 0; i < report.cases_size() && report.state() != v1::FAILED; ++i) {
      const std::string& name = report.cases(i).name();
      if (seen.insert(name).second) case_names_.push_back(name);
      places_[{name, refs_.size()}] = i;
    }
    refs_.push_back(report.spec().candidate().ref());
  }
}

const v1::CaseReport* Sweep::Find(const std::string& case_name, size_t index) const {
  const auto found = places_.find({case_name, index});
  return found == places_.end() ? nullptr : &reports_[index - 1].cases(found->second);
}

std::optional<v1::Estimate> Sweep::Find(const std::string& case_name, size_t index,
                                        const Measure& measure) const {
  const v1::CaseReport* judged = Find(case_name, index);
  if (judged == nullptr || judged->status() != v1::CaseReport::COMPARED ||
      !measure.Of(*judged).has_ratio())
    return std::nullopt;
  return measure.Of(*judged);
}

Section Sweep::TableOf(const Measure& measure) const {
  Section section{.title = measure.words.title,
                  .table = {{"Case"}, "l" + std::string(refs_.size(), 'r')}};
  for (const std::string& ref : refs_) section.table.header.push_back(Literal(ref));
  for (const std::string& name : case_names_) {
    std::vector<std::string> row = {Literal(name), "-"};
    for (size_t i = 1; i < refs_.size(); ++i) {
      const v1::CaseReport* judged = Find(name, i);
      if (const std::optional<v1::Estimate> estimate = Find(name, i, measure)) {
        if (row[1] == "-") row[1] = Amount(estimate->base(), measure);
        row.push_back(Change(estimate->ratio()) + " " + Word(estimate->verdict()));
      } else if (judged != nullptr && judged->status() != v1::CaseReport::COMPARED) {
        row.push_back(Word(judged->status()));
      } else {
        row.push_back(reports_[i - 1].state() == v1::SUCCEEDED ? "-"
                                                               : Word(reports_[i - 1].state()));
      }
    }
    if (row[1] != "-" || measure.name == TimeMeasure().name)
      section.table.rows.push_back(std::move(row));
  }
  return section;
}

Section Sweep::Steps() const {
  Section section{.title = "Steps between neighbours"};
  const double least = 1 + reports_[0].spec().settings().noise_threshold();
  v1::Estimate of_first;
  of_first.set_ratio(1);
  of_first.set_low(1);
  of_first.set_high(1);
  for (const std::string& name : case_names_) {
    for (const Measure& measure : ListedMeasures()) {
      for (size_t i = 1; i < refs_.size(); ++i) {
        const auto before = i == 1 ? of_first : Find(name, i - 1, measure);
        const auto after = Find(name, i, measure);
        if (!before || !after || !before->has_low() || !after->has_low()) continue;
        const double step = after->ratio() / before->ratio();
        const bool is_step = (step > least && after->low() > before->high()) ||
                             (step < 1 / least && after->high() < before->low());
        if (!is_step) continue;
        section.notes.push_back(
            {fmt::format("{} {} from {} to {}.", Literal(name), DescribeShift(measure.name, step),
                         Literal(refs_[i - 1]), Literal(refs_[i]))});
      }
    }
  }
  return section;
}

std::string Sweep::Headline() const {
  const Outcome all = outcome();
  const std::string base = Literal(refs_[0]);
  if (all == Outcome::kClear) {
    return fmt::format("Clear. Against {}, no version has a case that is more than {:.3g}% worse.",
                       base, 100 * MarginOf(reports_[0].spec().settings()));
  }
  const auto has_it = [&](const v1::Report& report) { return OutcomeOf(report) == all; };
  const v1::Report& first = *std::ranges::find_if(reports_, has_it);
  if (all == Outcome::kIncomplete) {
    return fmt::format(
        "Incomplete. Against {}, {} of {} could not be cleared, and the first is {}.", base,
        std::ranges::count_if(reports_, has_it), Count(reports_.size(), "version"),
        Literal(first.spec().candidate().ref()));
  }
  return fmt::format("Regressed. Against {}, the first version with a regression is {}, in {}.",
                     base, Literal(first.spec().candidate().ref()),
                     Count(CountCases(first).regressed, "case"));
}

Outcome Sweep::outcome(const Tolerance& tolerance) const {
  Outcome all = Outcome::kClear;
  for (const v1::Report& report : reports_) all = std::max(all, OutcomeOf(report, tolerance));
  return all;
}

Document Sweep::LayOut() const {
  Document document{Headline()};
  if (Section steps = Steps(); !steps.notes.empty()) document.sections.push_back(std::move(steps));
  for (const Measure& measure : ListedMeasures()) {
    if (Section section = TableOf(measure); !section.table.rows.empty())
      document.sections.push_back(std::move(section));
  }
  Section jobs{.title = "Jobs"};
  for (const v1::Report& report : reports_) {
    const std::string number = report.job() == 0 ? "" : fmt::format(", job {}", report.job());
    const std::string lead = Literal(report.spec().candidate().ref()) + number;
    jobs.notes.push_back(report.state() == v1::FAILED
                             ? Note{lead + ", failed:", report.ending().message()}
                             : Note{lead + ": " + bench::Headline(report)});
    if (!report.warnings().empty())
      jobs.notes.back().text +=
          fmt::format(" Its report has {}.", Count(report.warnings_size(), "warning"));
  }
  document.sections.push_back(std::move(jobs));
  return document;
}

std::string Sweep::ToJson() const {
  Json json = {
      {"report_version", 1}, {"outcome", Word(outcome())}, {"summary", WithoutMarks(Headline())},
      {"refs", refs_},       {"jobs", Json::array()},      {"cases", Json::array()}};
  for (const v1::Report& report : reports_)
    json["jobs"].push_back(report.job() == 0 ? Json() : Json(std::to_string(report.job())));
  for (const std::string& name : case_names_) {
    Json points = Json::array();
    for (size_t i = 0; i < refs_.size(); ++i) {
      const v1::CaseReport* judged = Find(name, i);
      Json& point = points.emplace_back(Json{{"ref", refs_[i]}, {"status", nullptr}});
      if (judged != nullptr)
        point.update({{"status", Word(judged->status())}, {"cleared", IsCleared(*judged)}});
      for (const Measure& measure : ListedMeasures()) {
        point[measure.name] = judged == nullptr || !measure.Of(*judged).has_base()
                                  ? Json()
                                  : EstimateJson(measure.Of(*judged), measure.unit,
                                                 judged->status() == v1::CaseReport::COMPARED);
      }
    }
    json["cases"].push_back({{"case", name}, {"points", std::move(points)}});
  }
  return Dump(json);
}

}  // namespace bench
