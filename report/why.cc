#include "report/why.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/measures.h"
#include "analysis/usage.h"
#include "base/text.h"
#include "report/job_commands.h"
#include "report/phrases.h"

namespace bench {
namespace {

using Function = v1::Explanation::Function;

constexpr int kFunctionsInBrief = 3;
constexpr int kCallersInBrief = 3;
constexpr int kFunctionsWithCallers = 5;
constexpr double kNotableLoss = 0.1;

std::string NameOf(const std::string& function) { return Literal(Shorten(function, 200)); }

std::string Cost(double value, const v1::Explanation& explanation) {
  return Amount(value, MeasureNamed(explanation.measure()));
}

std::string CounterAmount(double value, const std::string& metric) {
  if (metric == kCpuMetric) return Amount(value, TimeMeasure());
  if (metric.starts_with("io_bytes") && value >= 1) return Size(std::llround(value));
  return Number(value >= 100 ? std::round(value) : value);
}

std::string MovedCounters(const v1::CaseReport& judged) {
  std::vector<std::string> parts;
  for (const auto& [name, words] : {std::pair{kCpuMetric, "CPU time"},
                                    {kReadCallsMetric, "read calls"},
                                    {kBytesReadMetric, "bytes read"},
                                    {kBytesWrittenMetric, "bytes written"},
                                    {kPageFaultsMetric, "page faults"}}) {
    const auto metric = std::ranges::find(judged.metrics(), name, &v1::Metric::name);
    if (metric == judged.metrics().end() || !HasMoved(*metric)) continue;
    const bool is_trifle =
        std::abs(metric->candidate() - metric->base()) < 0.05 * judged.time().base();
    if (metric->name() == kCpuMetric && is_trifle) continue;
    parts.push_back(fmt::format("{} from {} to {}", words, CounterAmount(metric->base(), name),
                                CounterAmount(metric->candidate(), name)));
  }
  return parts.empty() ? "" : " These moved: " + Join(parts, ", ") + ".";
}

std::string ComputingOrWaiting(const v1::CaseReport& judged, const v1::Conditions& conditions) {
  const std::optional<double> share = ShareOfComputing(judged);
  if (!share) return "";
  if (*share >= 0.7) return " The extra time is spent computing.";
  // Without that counter, a wait for a CPU looks like any other.
  if (WasBusy(conditions) &&
      std::ranges::count(judged.metrics(), kCpuWaitMetric, &v1::Metric::name) == 0)
    return "";
  if (*share <= 0.3) return " The extra time is spent waiting.";
  return fmt::format(" About {:.0f}% of the extra time is spent computing, and the rest waiting.",
                     10 * std::round(10 * *share));
}

std::string CallersOf(const Function& function, int most) {
  std::vector<std::string> callers;
  for (const std::string& caller : function.callers()) {
    if (std::ssize(callers) < most) callers.push_back(NameOf(caller));
  }
  return Join(callers, " ← ");
}

// Reads on from the case's name.
std::string DescribeGrowth(const Function& function, const v1::Explanation& explanation) {
  const bool is_memory = explanation.measure() == MemoryMeasure().name;
  return fmt::format(
      "{} {} more{} in {}, from {} to {} for each step.{}", is_memory ? "takes" : "spends",
      Cost(function.candidate() - function.base(), explanation), is_memory ? " memory" : "",
      NameOf(function.name()), Cost(function.base(), explanation),
      Cost(function.candidate(), explanation),
      function.is_in_changed_file() ? " The change touched that function's file." : "");
}

Note CommitsBetweenTags(const v1::LikelyCommits& commits) {
  if (commits.count() == 0) return {"No commit between the two tags touches this case's files."};
  const bool are_all = commits.count() == commits.lines_size();
  return {fmt::format("Between the two tags, {} may bear on this case{}:",
                      Count(commits.count(), "commit"), are_all ? "" : ". The newest are"),
          Join({commits.lines().begin(), commits.lines().end()}, "\n")};
}

// Those that the report has not yet given, with the case's other measure.
std::vector<Note> NewLimits(const v1::Report& report, const v1::Explanation& explanation) {
  std::vector<Note> limits = LimitsOfExplanation(report.spec(), explanation);
  for (const v1::Explanation& earlier : report.explanations()) {
    if (earlier.case_name() != explanation.case_name()) continue;
    if (earlier.measure() == explanation.measure()) break;
    for (const Note& given : LimitsOfExplanation(report.spec(), earlier)) std::erase(limits, given);
  }
  return limits;
}

void AddBrief(const v1::Report& report, const v1::Explanation& explanation,
              std::vector<Note>& notes) {
  const std::string cause = DescribeCause(explanation);
  if (explanation.functions().empty()) notes.push_back({cause});
  for (int i = 0; i < std::min(explanation.functions_size(), kFunctionsInBrief); ++i) {
    const Function& function = explanation.functions(i);
    const std::string callers = CallersOf(function, kCallersInBrief);
    notes.push_back({(i == 0 ? cause : "It also " + DescribeGrowth(function, explanation)) +
                     (callers.empty() ? "" : " Its callers are " + callers + ".")});
  }
  std::ranges::move(NewLimits(report, explanation), std::back_inserter(notes));
}

}  // namespace

Section WhySection(const v1::Report& report, const std::vector<const v1::CaseReport*>& cases,
                   size_t most) {
  Section section{.title = "Why", .topic = Section::Topic::kCauses};
  for (size_t worse = 0; const v1::CaseReport* judged : cases) {
    std::string said;
    if (HasVerdict(*judged, v1::WORSE) && worse++ < most)
      said = ComputingOrWaiting(*judged, report.conditions()) + MovedCounters(*judged);
    if (!said.empty()) section.notes.push_back({Literal(judged->name()) + ":" + said});
    for (const v1::Explanation& explanation : report.explanations()) {
      if (explanation.case_name() == judged->name()) AddBrief(report, explanation, section.notes);
    }
  }
  return section;
}

std::string DescribeCause(const v1::Explanation& explanation) {
  const std::string subject =
      fmt::format("the {} of {}", explanation.measure() == MemoryMeasure().name ? "memory" : "time",
                  Literal(explanation.case_name()));
  if (!explanation.problem().empty()) return "There is no explanation of " + subject + ".";
  if (explanation.functions().empty()) return "In " + subject + ", no function stands out.";
  return Literal(explanation.case_name()) + " " +
         DescribeGrowth(explanation.functions(0), explanation);
}

std::vector<Note> LimitsOfExplanation(const v1::JobSpec& spec, const v1::Explanation& explanation) {
  if (!explanation.problem().empty()) {
    const std::string& problem = explanation.problem();
    const size_t end = std::min(problem.find('\n'), problem.size());
    return {
        {Literal(Shorten(PrintableLine(problem.substr(0, end)), 400)), problem.substr(end, 2000)}};
  }
  std::vector<Note> notes;
  if (explanation.more_waiting_ms() > 0) {
    notes.push_back(
        {fmt::format("The candidate also waits {} longer in each step. Sampling shows only "
                     "computing.",
                     Cost(explanation.more_waiting_ms(), explanation))});
  }
  if (explanation.more_unsampled_cpu_ms() > 0) {
    notes.push_back(
        {fmt::format("Of the extra CPU time, {} is in no sample. Unless the agent runs as root, "
                     "all work in the kernel is missed.",
                     Cost(explanation.more_unsampled_cpu_ms(), explanation))});
  }
  if (!explanation.stripped().empty()) {
    Note& note =
        notes.emplace_back(NameOf(explanation.stripped(0)) +
                           " is stripped of its symbols, so its functions have no names. ");
    const bool has_tags = !spec.base().tag().empty() && !spec.candidate().tag().empty();
    note.text += has_tags ? "To see them, build the two releases from their tags:"
                          : "To see them, compare builds that keep their symbols.";
    if (has_tags) note.output = CommandToExplainTags(spec, explanation.case_name());
    if (explanation.has_commits()) notes.push_back(CommitsBetweenTags(explanation.commits()));
  }
  if (explanation.measure() == MemoryMeasure().name && explanation.functions().empty()) {
    notes.push_back(
        {"Memory that the kernel fills, as in reading a file, shows only if the agent runs as "
         "root. The report's counters of page faults and bytes read include it."});
  }
  if (explanation.guessed_timed_part()) {
    notes.push_back(
        {"The harness does not mark its timed part, so sampling takes that to be the last thing "
         "that it does before it answers."});
  }
  if (explanation.lost_share() > kNotableLoss) {
    notes.push_back(
        {fmt::format("{} of the samples were lost, so the costs are too low. Use a quieter "
                     "machine, or raise `ulimit -l`.",
                     Percent(explanation.lost_share()))});
  }
  return notes;
}

Section ExplanationSection(const v1::Report& report, const v1::Explanation& explanation) {
  const bool is_memory = explanation.measure() == MemoryMeasure().name;
  Section section{.title = is_memory ? "Explanation of memory" : "Explanation of time",
                  .table = {{"Function", "Base", "Candidate", "Growth", "File changed"}, "lrrrl"},
                  .topic = Section::Topic::kExplanation};
  if (explanation.problem().empty()) {
    section.paragraph = fmt::format(
        "{}: {} goes from {} to {}, over {}.", Literal(explanation.case_name()),
        is_memory ? "the new memory that a first step touches" : "the sampled CPU time of a step",
        Cost(explanation.base(), explanation), Cost(explanation.candidate(), explanation),
        Count(explanation.pairs(), "pair"));
  }
  for (const Function& function : explanation.functions()) {
    section.table.rows.push_back({NameOf(function.name()), Cost(function.base(), explanation),
                                  Cost(function.candidate(), explanation),
                                  "+" + Cost(function.candidate() - function.base(), explanation),
                                  function.is_in_changed_file() ? "yes" : ""});
    if (function.callers().empty() || section.table.rows.size() > kFunctionsWithCallers) continue;
    section.notes.push_back({NameOf(function.name()) + " is called from " +
                             CallersOf(function, function.callers_size())});
  }
  if (std::ranges::none_of(explanation.functions(), &Function::is_in_changed_file)) {
    section.table.header.pop_back();
    section.table.alignment.pop_back();
    for (auto& row : section.table.rows) row.pop_back();
  }
  if (explanation.problem().empty() && explanation.functions().empty())
    section.notes.push_back({"No function stands out from the noise of sampling."});
  std::ranges::move(NewLimits(report, explanation), std::back_inserter(section.notes));
  return section;
}

}  // namespace bench
