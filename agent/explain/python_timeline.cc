#include "agent/explain/python_timeline.h"

#include <algorithm>
#include <charconv>

namespace bench {
namespace {

constexpr size_t kMostPythonFrames = 128;

std::string_view TakeUpTo(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

}  // namespace

const PythonTimeline::Moment& PythonTimeline::At(int64_t nanoseconds) {
  while (until_ < nanoseconds && !rest_.empty()) {
    std::string_view line = TakeUpTo('\n', rest_);
    const std::string_view time = TakeUpTo(' ', line);
    const std::string_view count = TakeUpTo('\t', line);
    size_t kept = 0;
    std::from_chars(time.begin(), time.end(), until_);
    std::from_chars(count.begin(), count.end(), kept);
    auto& frames = moment_.frames;
    frames.resize(std::min(kept, frames.size()));
    while (line.find('\t') != std::string_view::npos && frames.size() < kMostPythonFrames) {
      const std::string_view name = TakeUpTo('\t', line);
      frames.emplace_back(name, TakeUpTo('\t', line));
    }
    moment_.native_function = line;
  }
  return moment_;
}

}  // namespace bench
