#include "controller/web/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "base/unique_fd.h"

namespace bench {
namespace {

template <typename Body>
struct NetlinkMessage {
  nlmsghdr header;
  Body body;
};

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

// Gives the address family. Both families have the port in the same place.
uint8_t ReadEnd(decltype(getpeername) ask, int connection, __be16& port, __be32* host) {
  SocketAddress end{.v6 = {}};
  socklen_t size = sizeof end;
  ask(connection, &end.any, &size);
  port = end.v4.sin_port;
  if (end.any.sa_family == AF_INET) std::memcpy(host, &end.v4.sin_addr, sizeof(in_addr));
  if (end.any.sa_family == AF_INET6) std::memcpy(host, &end.v6.sin6_addr, sizeof(in6_addr));
  return end.any.sa_family;
}

}  // namespace

std::optional<uid_t> UserAtOtherEnd(int connection) {
  NetlinkMessage<inet_diag_req_v2> question{
      {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
      {.sdiag_protocol = IPPROTO_TCP,
       .id = {.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  inet_diag_sockid& other = question.body.id;
  question.body.sdiag_family = ReadEnd(getpeername, connection, other.idiag_sport, other.idiag_src);
  ReadEnd(getsockname, connection, other.idiag_dport, other.idiag_dst);

  const UniqueFd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  NetlinkMessage<inet_diag_msg> answer{};
  if (send(kernel.get(), &question, sizeof question, 0) < 0 ||
      recv(kernel.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0 ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return std::nullopt;
  // A socket that no process holds any longer reads as root's.
  return answer.body.idiag_inode == 0 ? std::nullopt : std::optional(answer.body.idiag_uid);
}

}  // namespace bench
