#include "security/sandbox/launcher_listener.h"

#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

std::optional<ProxyListener> ProxyListener::HandOver() {
  const UniqueFd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any_address = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener.get(), any_address, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), any_address, &size) != 0) {
    return std::nullopt;
  }
  const std::string place = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  setenv("BENCH_METER", place.c_str(), 1);
  for (const char* name : {"http_proxy", "https_proxy"})
    setenv(name, ("http://" + place).c_str(), 1);

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = room.data(), .msg_controllen = room.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int fd = listener.get();
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  if (sendmsg(kControlFd, &message, MSG_NOSIGNAL) != 1) return std::nullopt;
  return ProxyListener(address);
}

// Not through the agent's own thread, which may be waiting for the other side's warm-up.
void ProxyListener::SwitchMeter(bool on) const {
  const UniqueFd proxy(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // No limit is checked meanwhile, and the command can keep the proxy busy.
  const timeval patience{.tv_sec = 1};
  for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(proxy.get(), SOL_SOCKET, direction, &patience, sizeof patience);
  if (connect(proxy.get(), reinterpret_cast<const sockaddr*>(&address_), sizeof address_) != 0)
    return;
  const std::string_view request =
      on ? "GET /start HTTP/1.0\r\n\r\n" : "GET /stop HTTP/1.0\r\n\r\n";
  send(proxy.get(), request.data(), request.size(), MSG_NOSIGNAL);
  char answer = 0;
  recv(proxy.get(), &answer, 1, 0);
}

}  // namespace bench::launcher
