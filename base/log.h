// A service's own log, on standard error, for debugging. What users need goes in errors and in
// the job's log.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace bench {

void LogLine(std::string_view line);

template <typename... Args>
void Log(fmt::format_string<Args...> format, Args&&... args) {
  LogLine(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace bench
