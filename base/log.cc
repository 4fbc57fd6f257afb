#include "base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "base/text.h"

namespace bench {

void LogLine(std::string_view line) {
  static const auto logger = [] {
    auto created = spdlog::stderr_logger_mt("bench");
    created->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v", spdlog::pattern_time_type::utc);
    return created;
  }();
  logger->info(PrintableLine(line));
}

void TroubleLog::Note(const absl::Status& outcome) {
  if (std::exchange(is_failing_, !outcome.ok()) == !outcome.ok()) return;
  if (outcome.ok()) {
    Log("{} works again", subject_);
  } else {
    Log("trouble with {}: {}", subject_, Message(outcome));
  }
}

}  // namespace bench
