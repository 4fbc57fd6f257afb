// JSON from files and harnesses, read strictly.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "base/status.h"

namespace bench {

inline constexpr size_t kMaxJsonDepth = 32;
inline constexpr size_t kMaxJsonValues = 10'000'000;
inline constexpr size_t kMaxJsonMemory = size_t{1} << 30;

// Accepts a byte order mark. Refuses a repeated key, deep nesting, too many values, and values that
// take too much memory. The error names the field where reading stopped, as in
// "cases[2].elapsed_ms: ...".
absl::StatusOr<nlohmann::json> ParseJson(std::string_view text);

// Visits one document a line, passing over blank lines. An error gets "FILE:LINE: " before it.
absl::Status ForEachJsonLine(const std::string& file, std::string_view text,
                             const std::function<absl::Status(const nlohmann::json&)>& visit);

// The member `key`, or null if there is none or `object` is no object.
const nlohmann::json& Member(const nlohmann::json& object, std::string_view key);

// A value for an error message: short, or "missing".
std::string Describe(const nlohmann::json& value);

}  // namespace bench
