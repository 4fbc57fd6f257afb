// What pair files and result files may hold (docs/reports.md).
#pragma once

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json_text.h"

namespace bench {

inline constexpr size_t kMaxInputBytes = 128 * kMiB;
inline constexpr size_t kMaxInputCases = 100000;
inline constexpr size_t kMaxInputNameBytes = 1000;

// Within these, no ratio of two times overflows.
inline bool IsPlausibleTime(double milliseconds) {
  return milliseconds > 1e-100 && milliseconds < 1e100;
}

inline absl::Status TooManyCases() {
  return BadInput("there are more cases than the limit of {}.", kMaxInputCases);
}

// Names that look the same are the same: any kind of space is a plain one, what has no width is
// dropped, and so are spaces at the ends.
std::string TidyName(std::string_view name);

absl::StatusOr<std::string> ReadCaseName(const nlohmann::json& object, const std::string& field);

}  // namespace bench
