// What all pages share. Every value goes through a Mustache template, which escapes it.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "proto/history.pb.h"
#include "report/document.h"

namespace bench {

// A page that is one file has no link to another, and a script only for flame graphs.
enum class Links { kNone, kServed };

// Allows our own style and script, by their digests, and nothing from anywhere else.
const std::string& ContentSecurityPolicy();

// Fills that template of this folder, and frames it. Null and empty text count as false. The
// frame shows the sentences under "damage".
std::string FillPage(const std::string& name, const std::string& title,
                     const nlohmann::json& values, Links links = Links::kServed);

// flame.svg alone, with its script.
std::string FillFlameFile(const nlohmann::json& values);

// For sections.html and changes.html.
nlohmann::json SectionValues(const std::vector<Section>& sections);
nlohmann::json ChangeValues(const v1::history::ChangeListing& listing);

// A shape for each verdict's word, so that none rests on colour.
std::string Mark(const std::string& verdict);
// From 0 to 1, as an SVG length.
std::string Across(double share);
std::string HistoryAddress(const std::string& case_name);
// A ref as it is, but a commit's id cut short.
std::string ShortRef(const std::string& ref);

}  // namespace bench
