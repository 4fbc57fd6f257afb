#include "controller/github/rate_limit.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace bench::github {
namespace {

// The primary limit is hourly, so a longer wait can only come from a garbled header.
constexpr double kLongestQuietSeconds = 3600;

bool IsUsedUp(const Response& response) { return response.Header("x-ratelimit-remaining") == "0"; }

}  // namespace

std::optional<absl::Time> DateOf(const Response& response) {
  absl::Time date;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", response.Header("date"), &date, nullptr))
    return std::nullopt;
  return date;
}

bool IsRateLimited(const Response& response) {
  if (response.status != 403) return response.status == 429;
  const std::string body = Lowercase(response.body);
  return IsUsedUp(response) || response.headers.contains("retry-after") ||
         body.find("rate limit") != std::string::npos || body.find("abuse") != std::string::npos;
}

double SecondsToKeepQuiet(const Response& response, int strikes, absl::Time github_now) {
  double seconds = 0;
  int64_t number = 0;
  if (response.status >= 400 && absl::SimpleAtoi(response.Header("retry-after"), &number)) {
    seconds = static_cast<double>(number);
  } else if (IsUsedUp(response) &&
             absl::SimpleAtoi(response.Header("x-ratelimit-reset"), &number)) {
    seconds = absl::ToDoubleSeconds(absl::FromUnixSeconds(number) - github_now) + 1;
  } else if (IsRateLimited(response)) {
    seconds = std::ldexp(60, strikes);
  } else if (response.status < 500) {
    return 0;
  }
  return std::clamp(seconds, 1.0, kLongestQuietSeconds);
}

double Pace::Book(bool is_write, double now) {
  constexpr double kBurstSeconds = 10;
  booked_until_ = std::max(booked_until_, now) + (is_write ? 1 : 0.1);
  return std::max(0.0, booked_until_ - kBurstSeconds - now);
}

}  // namespace bench::github
