#include "security/sandbox/launcher_marks.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace bench::launcher {

std::optional<Mark> Marks::Take() {
  std::array<char, 64> text{};
  if (recv(fd_, text.data(), text.size() - 1, MSG_DONTWAIT) <= 0) {
    close(std::exchange(fd_, -1));
    return std::nullopt;
  }
  constexpr std::string_view kStop = "stop";
  const std::string_view mark(text.data());
  if (mark.starts_with("start")) return Mark{Mark::Kind::kStart};
  if (mark.starts_with("wait")) return Mark{Mark::Kind::kWait};
  if (!mark.starts_with(kStop)) return Mark{Mark::Kind::kUnknown};
  const double calls = std::strtod(text.data() + kStop.size(), nullptr);
  return Mark{Mark::Kind::kStop, calls >= 1 && calls < 1e15 ? calls : 1};
}

void Marks::Answer() const { send(fd_, "\n", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

}  // namespace bench::launcher
