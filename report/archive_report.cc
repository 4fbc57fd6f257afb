#include "report/archive_report.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "analysis/robust.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/rows.h"

namespace bench {
namespace {

namespace stored = v1::archive;

constexpr size_t kSparklineWidth = 60;

// Each mark is the median of its share of the times.
std::string Sparkline(const stored::History::Line& line) {
  constexpr std::array kMarks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::vector<double> times;
  for (const stored::Point& point : line.points()) {
    if (point.has_time_ms()) times.push_back(point.time_ms());
  }
  if (times.empty()) return "";
  const auto size = std::ssize(times);
  const auto width = std::min<ptrdiff_t>(size, kSparklineWidth);
  std::vector<double> marks(width);
  for (ptrdiff_t i = 0; i < width; ++i)
    marks[i] = Median({times.begin() + i * size / width, times.begin() + (i + 1) * size / width});
  const auto [least, most] = std::ranges::minmax(marks);
  // So that a wobble of one percent does not fill the height.
  const double span = std::max(most - least, least / 10);
  std::string text;
  for (const double mark : marks) text += kMarks.at(std::lround((mark - least) / span * 7));
  return fmt::format("{} {} to {}", text, Amount(least, TimeMeasure()),
                     Amount(most, TimeMeasure()));
}

Section LineSection(const stored::History& history, const stored::History::Line& line) {
  Section section{
      .title = DescribeLine(history, line),
      .paragraph = Sparkline(line),
      .table = {{"Version", "Date", "Job", "Time", "Memory", "Against base"}, "llrrrl"}};
  for (const stored::Point& point : line.points()) {
    section.table.rows.push_back(
        {Literal(NameOfVersion(point)),
         Minute(point.has_committed_at() ? point.committed_at() : point.measured_at()),
         std::to_string(point.job()),
         point.has_time_ms() ? Amount(point.time_ms(), TimeMeasure()) : point.status(),
         point.has_peak_bytes() ? Bytes(point.peak_bytes()) : "-",
         point.has_time_ratio() ? Change(point.time_ratio()) + " " + point.time_verdict() : ""});
    if (point.harness_changed()) {
      section.table.rows.back()[0] += " *";
      section.notes.push_back({fmt::format("* Job {}: {}", point.job(), kHarnessChanged)});
    }
    const std::string note = fmt::format("Job {}: {}", point.job(), Literal(point.note()));
    if (point.has_note() && (section.notes.empty() || section.notes.back().text != note))
      section.notes.push_back({note});
  }
  return section;
}

}  // namespace

std::string DescribeLine(const stored::History& history, const stored::History::Line& line) {
  const stored::Series& series = line.series();
  std::vector<std::string> parts;
  for (const std::string& part :
       {series.project(), series.scale(), series.backend(), series.machine(), series.toolchain(),
        series.case_version().empty() ? "" : "version " + series.case_version(),
        IsFromElsewhere(series) || series.fixtures().empty()
            ? series.fixtures()
            : "fixtures " + series.fixtures().substr(0, 6)}) {
    if (!part.empty()) parts.push_back(PrintableLine(part));
  }
  if (line.memory_is_marked()) {
    if (!std::ranges::all_of(history.lines(), &stored::History::Line::memory_is_marked))
      parts.emplace_back("memory of the timed part");
  } else if (line.memory_is_of_work() &&
             !std::ranges::all_of(history.lines(), &stored::History::Line::memory_is_of_work)) {
    parts.emplace_back("memory without start-up");
  }
  return Join(parts, ", ");
}

std::string DescribeTrack(const stored::Series& series) {
  const std::string kind = series.toolchain().substr(0, series.toolchain().find(' '));
  std::vector<std::string> parts = {series.scale(), series.backend(), kind,
                                    series.fixtures() == kSent ? kSent : ""};
  std::erase(parts, "");
  return PrintableLine(Join(parts, ", "));
}

std::vector<Link> LinksOfSkips(std::span<const stored::Skip> skips,
                               const std::set<std::string>& harnesses) {
  std::vector<Link> links;
  for (const stored::Skip& skip : skips) {
    if (harnesses.contains(skip.harness()))
      links.push_back(
          {.from = skip.from(), .to = skip.to(), .verdict = v1::SAME, .job = skip.job()});
  }
  return links;
}

std::string ShortRef(const std::string& ref) {
  return ref.size() == 40 && std::ranges::all_of(ref, absl::ascii_isxdigit) ? ShortCommit(ref)
                                                                            : Shorten(ref, 80);
}

std::string DescribeRefs(const std::string& base, const std::string& candidate) {
  return ShortRef(base) + (candidate.empty() ? "" : " → " + ShortRef(candidate));
}

std::string Minute(int64_t unix_microseconds) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", absl::FromUnixMicros(unix_microseconds),
                          absl::UTCTimeZone());
}

std::string ShortCommit(const std::string& commit) {
  constexpr size_t kDigits = 10;
  return PrintableLine(commit.substr(0, commit.find(':') + 1 + kDigits));
}

bool IsRelease(const stored::Point& point) {
  return !point.has_committed_at() && point.ref().find(':') != std::string::npos;
}

std::string NameOfVersion(const stored::Point& point) {
  return point.commit().empty() || IsRelease(point) ? point.ref() : ShortCommit(point.commit());
}

Document LayOutHistory(const stored::History& history) {
  size_t points = 0;
  Document document;
  for (const stored::History::Line& line : history.lines()) {
    points += line.points_size();
    document.sections.push_back(LineSection(history, line));
  }
  document.headline = fmt::format("{}: {} in {} series.", Literal(history.case_name()),
                                  Count(points, "result"), history.lines_size());
  if (!history.excluded_jobs().empty()) {
    document.headline +=
        fmt::format(" Left out: {} {}.", history.excluded_jobs_size() == 1 ? "job" : "jobs",
                    fmt::join(history.excluded_jobs(), ", "));
  }
  if (history.has_next_offset())
    document.headline += fmt::format(" For older ones, pass --offset {}.", history.next_offset());
  return document;
}

std::string HistoryCsv(const stored::History& history) {
  const auto cells = [](const stored::Series& series, const stored::Point& point) {
    nlohmann::ordered_json row = RowJson(point);
    nlohmann::ordered_json of_series = RowJson(series);
    row["series"] = of_series["id"];
    of_series.erase("id");
    row.update(of_series);
    // Last, for those who count columns.
    for (const char* later : {"harness", "harness_changed"}) {
      const nlohmann::ordered_json value = row[later];
      row.erase(later);
      row[later] = value;
    }
    return row;
  };
  nlohmann::ordered_json header;
  const nlohmann::ordered_json blank = cells({}, {});
  for (const auto& cell : blank.items()) header.push_back(cell.key());
  std::string text = CsvLine(header);
  for (const stored::History::Line& line : history.lines()) {
    for (const stored::Point& point : line.points()) text += CsvLine(cells(line.series(), point));
  }
  return text;
}

Document LayOutStorage(const stored::Storage& storage) {
  Section state;
  for (const std::string& damage : storage.damage())
    state.notes.push_back({"Damage: " + Literal(damage)});
  if (storage.has_problem() && storage.damage().empty())
    state.notes.push_back({"It can't be read: " + Literal(storage.problem())});
  if (storage.has_maintenance_error())
    state.notes.push_back({"Maintenance failed: " + Literal(storage.maintenance_error())});
  state.notes.push_back(
      {fmt::format("Dataset {}, in {}", storage.dataset(), Literal(storage.folder()))});
  if (storage.volume_bytes() > 0) {
    state.notes.push_back(
        {fmt::format("Its volume has {} free, of {}", Size(storage.volume_free_bytes()),
                     Size(storage.volume_bytes()))});
  }
  std::string maintenance = "Maintenance has not run yet";
  if (storage.has_maintained_at()) {
    maintenance = fmt::format("Maintenance ran at {}, and is due at {}",
                              Minute(storage.maintained_at()), Minute(storage.due_at()));
  }
  state.notes.push_back({storage.is_maintaining() ? "Maintenance is running" : maintenance});
  if (storage.pending_edits() > 0)
    state.notes.push_back({"Not in the files yet: " + Count(storage.pending_edits(), "edit")});

  Section months{.table = {{"Month", "Jobs", "Results", "Files", "Size"}, "lrrrr"}};
  for (const stored::Storage::Month& month : storage.months()) {
    months.table.rows.push_back({month.month(), std::to_string(month.jobs()),
                                 std::to_string(month.results()), std::to_string(month.files()),
                                 Size(month.bytes())});
  }
  Document document{
      fmt::format("Archived: {} of {}, in {}. In the database: {} of {}.",
                  Count(storage.archived_results(), "result"),
                  Count(storage.archived_jobs(), "job"), Size(storage.bytes()),
                  Count(storage.hot_results(), "result"), Count(storage.hot_jobs(), "job")),
      {state}};
  if (!months.table.rows.empty()) document.sections.push_back(std::move(months));
  return document;
}

Document LayOutFindings(const stored::Findings& findings) {
  if (findings.problems().empty()) {
    return {fmt::format("All is there, once: {}, {} and {}. {} checked. The checksum is {}.",
                        Count(findings.jobs(), "job"), Count(findings.results(), "result"),
                        Count(findings.samples(), "sample"), Count(findings.files(), "file"),
                        findings.checksum())};
  }
  Section section;
  for (const std::string& problem : findings.problems())
    section.notes.push_back({Literal(problem)});
  return {"The audit found " + Count(findings.problems_size(), "problem") + ".", {section}};
}

}  // namespace bench
