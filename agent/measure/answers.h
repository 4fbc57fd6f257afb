// Reads the lines that a harness prints (docs/projects.md). They are untrusted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "proto/events.pb.h"

namespace bench {

inline constexpr int kMaxMetrics = 64;
inline constexpr size_t kMaxNameBytes = 200;

enum class HarnessRequest { kTime, kCheck };

struct Answer {
  std::optional<std::string> unsupported;
  v1::Sample sample;                       // Of kTime.
  std::optional<std::string> result_hash;  // Of kCheck.
};

// These give nothing for log text, and a Failure for an answer that makes no sense. Its message
// reads on from "The candidate".
absl::StatusOr<std::optional<Answer>> ParseAnswer(HarnessRequest request, std::string_view line);
absl::StatusOr<std::optional<v1::Case>> ParseListedCase(std::string_view line);

}  // namespace bench
