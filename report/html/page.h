// What all pages share. Every value goes through a Mustache template, which escapes it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>

#include "proto/report.pb.h"
#include "report/document.h"

namespace bench {

// A page that is one file has no link to another.
enum class Links { kNone, kServed };

// Allows our own style and script, by their digests, and nothing from anywhere else.
const std::string& ContentSecurityPolicy();

// Fills that template of this folder, and frames it. Null and empty text count as false.
std::string FillPage(const std::string& name, const std::string& title,
                     const nlohmann::json& values, Links links = Links::kServed);

// Puts them at the top of a page that FillPage has made.
std::string WithAlerts(std::string page, const std::vector<std::string>& alerts);

// flame.svg alone, with its script.
std::string FillFlameFile(const nlohmann::json& values);

// For sections.html.
nlohmann::json SectionValues(const std::vector<Section>& sections);
// For commit.html. It is a link if the repository is on the web.
nlohmann::json CommitValues(const std::string& repository, const std::string& commit);

// A shape for each verdict's word, so that none rests on colour.
std::string Mark(const std::string& verdict);
// From 0 to 1, as an SVG length.
std::string Across(double share);
inline constexpr std::string_view kFilesOfJob = "/files/";  // As in /jobs/17/files/plan.txt.
std::string FileAddress(int64_t job, const std::string& name);
std::string HistoryAddress(const std::string& case_name, const std::string& project);
// Empty if the page can't link, or the job is in no history.
std::string HistoryAddress(const v1::Report& report, const std::string& case_name, Links links);
// For projects.html: links to the page at `path` of each other project.
nlohmann::json ProjectChoiceValues(const std::string& path, const std::set<std::string>& projects,
                                   const std::string& chosen);
// "▲ +31% worse".
std::string MarkedChange(double ratio, const std::string& verdict);

}  // namespace bench
