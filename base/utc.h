#pragma once

#include <absl/time/time.h>

#include <cmath>
#include <string>

namespace bench {

// RFC 3339 in UTC, whatever the machine's zone. Texts of one precision sort as their times do.
inline std::string UtcText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}
inline std::string UtcTextWithMicroseconds(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

// "clock is skewed, 20m behind the controller's", or nothing for a skew that latency could explain.
inline std::string DescribeClockSkew(double seconds_ahead) {
  constexpr double kNotableSeconds = 60;
  if (!(std::abs(seconds_ahead) >= kNotableSeconds)) return "";
  return "clock is skewed, " +
         absl::FormatDuration(absl::Minutes(std::round(std::abs(seconds_ahead) / 60))) +
         (seconds_ahead > 0 ? " ahead of" : " behind") + " the controller's";
}

}  // namespace bench
