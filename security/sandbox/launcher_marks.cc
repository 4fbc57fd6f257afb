#include "security/sandbox/launcher_marks.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace bench::launcher {

void Marks::Take(const std::function<void(const Mark&)>& act) {
  std::array<char, 64> text{};
  if (recv(fd_, text.data(), text.size() - 1, MSG_DONTWAIT) <= 0) {
    close(std::exchange(fd_, -1));
    return;
  }
  constexpr std::string_view kStop = "stop";
  const std::string_view mark(text.data());
  if (mark.starts_with("start")) {
    act({.is_start = true});
  } else if (mark.starts_with(kStop)) {
    const double calls = std::strtod(text.data() + kStop.size(), nullptr);
    act({.is_start = false, .calls = calls >= 1 && calls < 1e15 ? calls : 1});
  }
  send(fd_, "\n", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace bench::launcher
