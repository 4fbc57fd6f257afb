#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "proto/report.pb.h"

namespace bench {

// The report of docs/reports.md. Fields may be added, and are never renamed or removed.
std::string ToJson(const v1::Report& report);

// A whole number without a decimal point, as a counter's reader expects it.
nlohmann::ordered_json JsonNumber(double value);
// Indented, with a last newline.
std::string Dump(const nlohmann::ordered_json& document);

nlohmann::ordered_json CheckJson(const v1::Check& check);

}  // namespace bench
