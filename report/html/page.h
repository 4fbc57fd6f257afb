// What all pages share. Every value goes through a Mustache template, which escapes it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/document.h"

namespace bench {

// A page that is one file has no link to another, and a script only for flame graphs.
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
std::string HistoryAddress(const std::string& case_name);
// "▲ +31% worse".
std::string MarkedChange(double ratio, const std::string& verdict);

}  // namespace bench
