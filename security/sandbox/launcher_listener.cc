#include "security/sandbox/launcher_listener.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/unique_fd.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

bool HandOverListener() {
  const UniqueFd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any_address = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener.get(), any_address, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), any_address, &size) != 0) {
    return false;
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
  return sendmsg(kControlFd, &message, MSG_NOSIGNAL) == 1;
}

}  // namespace bench::launcher
