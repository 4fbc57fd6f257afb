#include "provisioning/ssh_tunnel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/text.h"

namespace bench {

absl::StatusOr<std::unique_ptr<SshTunnel>> SshTunnel::Open(ssh_session jump,
                                                           const std::string& host, unsigned port) {
  auto tunnel = std::make_unique<SshTunnel>();
  tunnel->channel_.reset(ssh_channel_new(jump));
  if (!tunnel->channel_ ||
      ssh_channel_open_forward(tunnel->channel_.get(), host.c_str(), static_cast<int>(port),
                               "127.0.0.1", 0) != SSH_OK) {
    return Failure("the jump host cannot reach {}:{}: {}", host, port,
                   PrintableLine(ssh_get_error(jump)));
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError("create a socket");
  }
  tunnel->near_end_ = UniqueFd(ends[0]);
  tunnel->far_end_ = UniqueFd(ends[1]);
  tunnel->pump_ = std::jthread(
      [jump, self = tunnel.get()](const std::stop_token& over) { self->Pump(jump, over); });
  return tunnel;
}

void SshTunnel::Pump(ssh_session jump, const std::stop_token& over) {
  constexpr int kPollMilliseconds = 50;
  std::array<char, 32768> buffer{};
  while (!over.stop_requested()) {
    // libssh may hold data that the socket no longer shows, so read before waiting.
    const int down = ssh_channel_read_nonblocking(channel_.get(), buffer.data(), buffer.size(), 0);
    if (down < 0 || (down == 0 && ssh_channel_is_eof(channel_.get()) != 0)) break;
    if (down > 0 && send(far_end_.get(), buffer.data(), down, MSG_NOSIGNAL) != down) break;

    std::array<pollfd, 2> ready{{{far_end_.get(), POLLIN}, {ssh_get_fd(jump), POLLIN}}};
    poll(ready.data(), ready.size(), down > 0 ? 0 : kPollMilliseconds);
    if (ready[0].revents == 0) continue;
    const ssize_t up = TEMP_FAILURE_RETRY(read(far_end_.get(), buffer.data(), buffer.size()));
    if (up <= 0 || ssh_channel_write(channel_.get(), buffer.data(), up) != up) break;
  }
  far_end_.Close();
}

}  // namespace bench
