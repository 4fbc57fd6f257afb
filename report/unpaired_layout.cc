#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "report/layout.h"
#include "report/phrases.h"

namespace bench {
namespace {

using v1::CaseReport;

constexpr std::array kMetricColumns = {"files_scanned", "files_pruned", "bytes_scanned",
                                       "scan_time_ms", "rewrite_time_ms"};

// An ordinary name stays bare, as scripts expect it.
std::string NameCell(const std::string& name, bool markdown) {
  const bool ordinary = IsMadeOf(name, "_.-") && absl::ascii_isalnum(name.front()) &&
                        absl::ascii_isalnum(name.back()) &&
                        Lowercase(name).find("www.") == std::string::npos;
  if (ordinary) return name;
  if (markdown) return InlineMarkdown(Literal(name));
  return absl::StrReplaceAll(PrintableLine(name), {{"|", "\\x7c"}});
}

std::string CaseRow(const CaseReport& judged, bool include_metrics, bool markdown) {
  const v1::Estimate& time = judged.time();
  std::vector<std::string> cells = {
      NameCell(judged.name(), markdown),
      time.has_base() ? fmt::format("{:.2f} ms", time.base()) : "-",
      time.has_candidate() ? fmt::format("{:.2f} ms", time.candidate()) : "-", judged.label()};
  for (const char* name : kMetricColumns) {
    if (!include_metrics) break;
    const auto found = std::ranges::find(judged.metrics(), name, &v1::Metric::name);
    const v1::Metric& metric =
        found == judged.metrics().end() ? v1::Metric::default_instance() : *found;
    cells.push_back(metric.has_base() ? Number(metric.base()) : "-");
    cells.push_back(metric.has_candidate() ? Number(metric.candidate()) : "-");
  }
  return Join(cells, " | ") + "\n";
}

std::string Header(bool include_metrics) {
  std::vector<std::string> cells = {"Case", "baseline", "candidate", "change"};
  for (const char* name : kMetricColumns) {
    if (!include_metrics) break;
    cells.push_back(fmt::format("baseline_{}", name));
    cells.push_back(fmt::format("candidate_{}", name));
  }
  return Join(cells, " | ") + "\n" + Join(std::vector<std::string>(cells.size(), "---"), " | ") +
         "\n";
}

std::string Counts(const v1::Report& report, bool markdown) {
  std::string text = markdown ? "| metric | value |\n| --- | --- |\n" : "summary:";
  for (const std::string label :
       {"faster", "slower", "no change", "incomparable", "new", "removed", "inconclusive"}) {
    const auto number = std::ranges::count_if(
        report.cases(), [&](const CaseReport& judged) { return judged.label().ends_with(label); });
    if (label == "inconclusive" && number == 0) continue;  // Scripts know only the others.
    const std::string key = label == "no change" ? "no_change" : label;
    text +=
        markdown ? fmt::format("| {} | {} |\n", key, number) : fmt::format(" {}={}", key, number);
  }
  return markdown ? text : text + "\n";
}

}  // namespace

std::string RenderUnpaired(const v1::Report& report, const RenderOptions& options,
                           size_t most_cases) {
  const bool markdown = options.format == Format::kMarkdown;
  std::vector<const CaseReport*> cases = WorstFirst(report);
  const size_t omitted = cases.size() - most_cases;
  cases.resize(most_cases);

  Section remarks;
  for (const CaseReport* judged : cases) {
    if (judged->message().empty()) continue;
    remarks.notes.push_back({Literal(judged->name()) + ": " + MarkQuoted(judged->message())});
  }
  for (const std::string& warning : report.warnings())
    remarks.notes.push_back({"Warning: " + MarkQuoted(warning)});
  if (omitted > 0) {
    remarks.notes.push_back({DescribeOmitted(omitted)});
  } else {
    std::ranges::sort(cases, {}, &CaseReport::name);
  }

  std::string table = Header(options.include_metrics);
  for (const CaseReport* judged : cases)
    table += CaseRow(*judged, options.include_metrics, markdown);
  // The table stays first and the summary line last, where scripts look for them.
  const Document notes{Headline(report), {remarks}};
  if (markdown) return table + "\n" + Counts(report, true) + "\n" + ToMarkdown(notes);
  return table + "\n" + ToPlainText(notes, options.columns, options.shorten_names) + "\n" +
         Counts(report, false);
}

}  // namespace bench
