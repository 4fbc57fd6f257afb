// A service's own log, on standard error, for debugging. What users need goes in errors and in
// the job's log.
#pragma once

#include <string_view>
#include <utility>

#include "base/status.h"

namespace bench {

void LogLine(std::string_view line);

// In place of standard error. The last 1 to 2 MiB are kept, in it and one older file. Call it
// before the first line, and before there is a second thread.
absl::Status LogToFile(const std::string& file);

template <typename... Args>
void Log(fmt::format_string<Args...> format, Args&&... args) {
  LogLine(fmt::format(format, std::forward<Args>(args)...));
}

// For something that is tried again and again: logs when it starts to fail, and when it recovers.
class TroubleLog {
 public:
  explicit TroubleLog(std::string subject) : subject_(std::move(subject)) {}
  void Note(const absl::Status& outcome);

 private:
  std::string subject_;
  bool is_failing_ = false;
};

}  // namespace bench
