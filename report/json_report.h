#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "proto/report.pb.h"

namespace bench {

// The report of docs/reports.md. Fields may be added, and are never renamed or removed.
std::string ToJson(const v1::Report& report);

// A case's `time` or `memory`. It has a verdict only if it was `judged`.
nlohmann::ordered_json EstimateJson(const v1::Estimate& estimate, const std::string& unit,
                                    bool judged);

// One of the report's explanations.
nlohmann::ordered_json ExplanationJson(const v1::Report& report,
                                       const v1::Explanation& explanation);

// A whole number without a decimal point, as a counter's reader expects it.
nlohmann::ordered_json JsonNumber(double value);
// Indented, with a last newline.
std::string Dump(const nlohmann::ordered_json& document);

nlohmann::ordered_json CheckJson(const v1::Check& check);

}  // namespace bench
