#include "report/html/page.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include <boost/algorithm/hex.hpp>
#include <kainjow/mustache.hpp>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/http_client.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using Data = kainjow::mustache::data;

const std::string& Asset(const std::string& name) {
  static const std::map<std::string, std::string> assets = {
#include "assets.inc"
  };
  return assets.at(name);
}

Data DataOf(const json& value) {
  if (value.is_array()) {
    Data list(Data::type::list);
    for (const json& item : value) list.push_back(DataOf(item));
    return list;
  }
  if (value.is_object()) {
    Data object;
    for (const auto& member : value.items()) object.set(member.key(), DataOf(member.value()));
    return object;
  }
  if (value.is_number()) return {value.dump()};
  if (value.is_string() && !value.get_ref<const std::string&>().empty())
    return {Printable(WithoutMarks(value.get_ref<const std::string&>()))};
  return {value == true};
}

std::string Digest(const std::string& asset) {
  return "'sha256-" + absl::Base64Escape(boost::algorithm::unhex(Sha256(Asset(asset)))) + "'";
}

json Cells(const std::vector<std::string>& texts, const std::string& alignment) {
  json cells = json::array();
  for (const std::string& text : texts) {
    const bool is_right = alignment[cells.size()] == 'r';
    std::string style = is_right ? "r" : (text.size() > 30 ? "prose" : "");
    for (const std::string verdict : {" worse", " better", " inconclusive"}) {
      if (is_right && text.ends_with(verdict)) style += verdict;
    }
    cells.push_back({{"text", text}, {"class", style}});
  }
  return cells;
}

}  // namespace

const std::string& ContentSecurityPolicy() {
  static const std::string policy = fmt::format(
      "default-src 'none'; style-src {}; script-src {}; connect-src 'self'; img-src data:; "
      "base-uri 'none'; form-action 'self'",
      Digest("style.css"), Digest("live.js") + " " + Digest("flame.js") + " " + Digest("cases.js"));
  return policy;
}

std::string FillPage(const std::string& name, const std::string& title, const json& values,
                     Links links) {
  Data data = DataOf(values);
  for (const char* part : {"sections.html", "changes.html", "bisections.html", "commit.html",
                           "curve.html", "flame.svg", "projects.html"})
    data.set(part, kainjow::mustache::partial([part] { return Asset(part); }));
  const std::string project = values.value("project", "");
  Data frame = DataOf({{"title", project.empty() ? title : title + " · " + project},
                       {"of_project", project.empty() ? "" : "?project=" + EscapeForUrl(project)},
                       {"policy", ContentSecurityPolicy()},
                       {"now", Minute(absl::ToUnixMicros(absl::Now()))},
                       {"is_served", links == Links::kServed}});
  frame.set("body", kainjow::mustache::mustache(Asset(name)).render(data));
  frame.set("style", Asset("style.css"));
  Data scripts(Data::type::list);
  scripts.push_back(Asset(links == Links::kServed ? "live.js" : "cases.js"));
  scripts.push_back(Asset("flame.js"));  // A graph may come while the page is open.
  frame.set("scripts", scripts);
  return kainjow::mustache::mustache(Asset("page.html")).render(frame);
}

std::string WithAlerts(std::string page, const std::vector<std::string>& alerts) {
  // A user's text can't hold it, since that is escaped.
  const size_t place = page.find("<!--alerts-->");
  if (place == std::string::npos) return page;
  return page.insert(
      place,
      kainjow::mustache::mustache(Asset("alerts.html")).render(DataOf({{"alerts", alerts}})));
}

std::string FillFlameFile(const json& values) {
  Data data = DataOf(values);
  data.set("flame_script", Asset("flame.js"));
  return kainjow::mustache::mustache(Asset("flame.svg")).render(data);
}

json SectionValues(const std::vector<Section>& sections) {
  json all = json::array();
  for (const Section& section : sections) {
    const Table& table = section.table;
    json rows = json::array();
    for (const auto& row : table.rows) rows.push_back({{"cells", Cells(row, table.alignment)}});
    json notes = json::array();
    for (const Note& note : section.notes)
      notes.push_back({{"text", note.text}, {"output", Trim(note.output)}});
    all.push_back({{"title", section.title},
                   {"paragraph", section.paragraph},
                   {"folded", section.folded},
                   {"header", Cells(table.header, table.alignment)},
                   {"has_rows", !rows.empty()},
                   {"rows", rows},
                   {"has_notes", !notes.empty()},
                   {"notes", notes}});
  }
  return {{"sections", all}};
}

json CommitValues(const std::string& repository, const std::string& commit) {
  const bool is_on_web =
      repository.starts_with("https://") && repository.find('@') == std::string::npos;
  const bool is_commit = commit.size() == 40 && std::ranges::all_of(commit, absl::ascii_isxdigit);
  return {{"short", ShortRef(commit)},
          {"url", is_on_web && is_commit
                      ? std::string(absl::StripSuffix(repository, ".git")) + "/commit/" + commit
                      : ""}};
}

std::string MarkedChange(double ratio, const std::string& verdict) {
  return fmt::format("{} {} {}", Mark(verdict), Change(ratio), verdict);
}

std::string Mark(const std::string& verdict) {
  if (verdict == "worse") return "▲";
  if (verdict == "better") return "▼";
  if (verdict == "cleared") return "✓";
  return verdict == "same" ? "≈" : "?";
}

std::string Across(double share) {
  return fmt::format("{:.1f}%", 100 * std::clamp(share, 0.0, 1.0));
}

std::string HistoryAddress(const std::string& case_name, const std::string& project) {
  return "/history?case=" + EscapeForUrl(case_name) +
         (project.empty() ? "" : "&project=" + EscapeForUrl(project));
}

std::string HistoryAddress(const v1::Report& report, const std::string& case_name, Links links) {
  const bool is_in_history = report.state() == v1::SUCCEEDED && !report.spec().is_own_work();
  return links == Links::kServed && is_in_history
             ? HistoryAddress(case_name, report.spec().project())
             : "";
}

std::string FileAddress(int64_t job, const std::string& name) {
  return fmt::format("/jobs/{}{}{}", job, kFilesOfJob, EscapeForUrl(name));
}

json ProjectChoiceValues(const std::string& path, const std::set<std::string>& projects,
                         const std::string& chosen) {
  json values = {{"has_choice", projects.size() > projects.count(chosen)}};
  for (const std::string& project : projects) {
    values["projects"].push_back({{"project_name", project},
                                  {"is_chosen", project == chosen},
                                  {"address", path + "?project=" + EscapeForUrl(project)}});
  }
  return values;
}

}  // namespace bench
