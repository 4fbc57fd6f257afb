#pragma once

#include <libssh/libssh.h>

#include <memory>
#include <thread>

#include "base/status.h"
#include "base/unique_fd.h"

namespace bench {

struct FreeChannel {
  void operator()(ssh_channel channel) const { ssh_channel_free(channel); }
};
using OwnedChannel = std::unique_ptr<ssh_channel_struct, FreeChannel>;

// A socket that leads through a jump host. libssh's own way runs `ssh`, which would take its keys
// and known hosts from elsewhere.
class SshTunnel {
 public:
  // Nothing else may use `jump` while the tunnel lasts.
  static absl::StatusOr<std::unique_ptr<SshTunnel>> Open(ssh_session jump, const std::string& host,
                                                         unsigned port);
  // The caller then owns it.
  int ReleaseNearEnd() { return near_end_.Release(); }

 private:
  void Pump(ssh_session jump, const std::stop_token& over);

  OwnedChannel channel_;
  UniqueFd near_end_;
  UniqueFd far_end_;
  std::jthread pump_;
};

}  // namespace bench
