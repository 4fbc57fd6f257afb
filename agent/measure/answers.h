// Reads the lines that a harness prints (docs/projects.md). They are untrusted.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "proto/events.pb.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench {

inline constexpr int kMaxMetrics = 64;
inline constexpr size_t kMaxNameBytes = 200;

enum class HarnessRequest { kTime, kCheck };

// A harness gives either, or both.
struct StatedResult {
  std::optional<std::string> hash;
  std::string rows;  // The name of a file in its scratch folder.

  bool is_given() const { return hash || !rows.empty(); }
};

struct Answer {
  std::optional<std::string> unsupported;
  v1::Sample sample;          // Of kTime.
  launcher::StepUsage usage;  // Not from the harness.
  StatedResult result;
  StatedResult right;
  bool may_vary = false;
  std::map<std::string, std::string> traits;
};

// What a line of standard output is to a request. The code under test may print there too.
struct Reading {
  enum class Kind {
    kLog,
    kAnswer,
    kWithOtherKeys,  // An answer, or a line of a structured log.
    kAfterText,      // An answer behind a line that was not ended, or a log line that quotes one.
    kEmpty,          // To a check: `{}`, which any program might print.
  };

  Kind kind = Kind::kLog;
  // A Failure if it makes no sense. Its message reads on from "The candidate".
  absl::StatusOr<Answer> answer = Answer();
};
Reading ReadAnswer(HarnessRequest request, std::string_view line);

// The versions in a line of `list` that has `sees`, by name. Empty for any other line.
std::map<std::string, std::string> ParseSeenVersions(std::string_view line);

// Gives nothing for log text, and such a Failure for a case that makes no sense.
absl::StatusOr<std::optional<v1::Case>> ParseListedCase(std::string_view line);

}  // namespace bench
