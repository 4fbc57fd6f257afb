#include "base/log.h"

#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <mutex>

#include "base/text.h"

namespace bench {

namespace {

spdlog::logger& Logger() {
  static auto* const logger =
      new spdlog::logger("bench", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return *logger;
}

}  // namespace

void LogLine(std::string_view line) {
  static std::once_flag once;
  std::call_once(once, [] {
    Logger().set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v", spdlog::pattern_time_type::utc);
    Logger().flush_on(spdlog::level::info);
  });
  Logger().info(PrintableLine(line));
}

absl::Status LogToFile(const std::string& file) {
  constexpr size_t kMaxBytes = 1 << 20;
  return Contained([&] {
    Logger().sinks() = {std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, kMaxBytes, 1)};
    return absl::OkStatus();
  });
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
