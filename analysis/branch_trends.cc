#include "analysis/branch_trends.h"

#include <set>

#include "analysis/change_points.h"

namespace bench {
namespace {

using history_record::Trend;
using history_record::Watch;

// Of the trends that the job has no measure for, only those that `stays` accepts are kept.
void AddLinks(Watch& watch, const v1::Report& report,
              const std::function<bool(const Trend&)>& stays) {
  std::map<std::pair<std::string, std::string>, Trend> old;
  for (Trend& trend : *watch.mutable_trends())
    old[{trend.case_name(), trend.measure()}].Swap(&trend);
  watch.clear_trends();
  Trend::Link link;
  link.set_from(report.spec().base().commit());
  link.set_to(report.spec().candidate().commit());
  for (const v1::CaseReport& judged : report.cases()) {
    for (const auto& [measure, probe] : ProbesOf(judged)) {
      Trend& trend = *watch.add_trends() = std::move(old[{judged.name(), measure}]);
      old.erase({judged.name(), measure});
      trend.set_case_name(judged.name());
      trend.set_measure(measure);
      *link.mutable_probe() = probe;
      AddLink(trend, link, report.spec().settings().noise_threshold());
    }
  }
  for (auto& [key, trend] : old) {
    if (stays(trend)) *watch.add_trends() = std::move(trend);
  }
}

// Opens a gap where a case begins to fail, and closes it where the case works again.
void NoteGaps(Watch& watch, const v1::Report& report) {
  std::map<std::string, Watch::Gap> old;
  for (const Watch::Gap& gap : watch.gaps()) old[gap.case_name()] = gap;
  watch.clear_gaps();
  for (const v1::CaseReport& judged : report.cases()) {
    if (judged.status() != v1::CaseReport::FAILED) continue;
    Watch::Gap& gap = old[judged.name()];
    gap.set_case_name(judged.name());
    if (judged.base_result() == v1::Trial::WORKED) gap.set_from(report.spec().base().commit());
    if (judged.candidate_result() == v1::Trial::WORKED)
      gap.set_to(report.spec().candidate().commit());
    if (!gap.from().empty()) *watch.add_gaps() = gap;
  }
}

bool GoTogether(const Watch::Gap& a, const Watch::Gap& b) {
  return a.from() == b.from() && a.to() == b.to();
}

}  // namespace

void FollowCommit(Watch& watch, const v1::Report& report) {
  NoteGaps(watch, report);
  std::set<std::string> interrupted;
  for (const Watch::Gap& gap : watch.gaps()) interrupted.insert(gap.case_name());
  AddLinks(watch, report,
           [&](const Trend& trend) { return interrupted.contains(trend.case_name()); });
}

std::vector<Watch::Gap> ClosedGaps(const Watch& watch) {
  std::vector<Watch::Gap> closed;
  for (const Watch::Gap& gap : watch.gaps()) {
    if (!gap.to().empty() && (closed.empty() || GoTogether(gap, closed[0]))) closed.push_back(gap);
  }
  return closed;
}

void BridgeGaps(Watch& watch, const v1::Report& report) {
  const Watch::Gap bridged = ClosedGaps(watch).at(0);
  auto& gaps = *watch.mutable_gaps();
  gaps.erase(std::remove_if(gaps.begin(), gaps.end(),
                            [&](const Watch::Gap& gap) { return GoTogether(gap, bridged); }),
             gaps.end());
  if (report.state() == v1::SUCCEEDED)
    AddLinks(watch, report, [](const Trend& /*trend*/) { return true; });
}

void SkipCommit(Watch& watch, const std::string& commit) {
  for (Trend& trend : *watch.mutable_trends()) {
    if (!trend.links().empty() && trend.links().rbegin()->to() == watch.measured())
      trend.mutable_links()->rbegin()->set_to(commit);
  }
  watch.set_measured(commit);
  watch.set_tried(commit);
}

}  // namespace bench
