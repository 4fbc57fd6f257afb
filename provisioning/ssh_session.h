#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/subprocess.h"

struct ssh_session_struct;

namespace bench {

class SshTunnel;

// What is left empty comes from ~/.ssh/config, or is as ssh has it.
struct SshTarget {
  // [USER@]HOST[:PORT], with an IPv6 host in brackets.
  static std::optional<SshTarget> Parse(const std::string& text);

  std::string user;
  std::string host;
  unsigned port = 0;
  std::string identity;
  std::string known_hosts;
};

// A login by public key, on a host whose own key is in known_hosts. It never adds to that file.
class SshSession {
 public:
  static absl::StatusOr<std::unique_ptr<SshSession>> Open(const SshTarget& target,
                                                          const std::optional<SshTarget>& jump,
                                                          const Cancelled& cancelled);
  ~SshSession();

  // `command` goes to the remote shell as it is. Of each kind of output, the end is kept.
  absl::StatusOr<Completed> Run(const std::string& command, std::string_view input = "");
  const std::string& host() const { return host_; }

 private:
  SshSession() = default;
  absl::Status Configure(const SshTarget& target);
  absl::Status CheckHostKey();
  absl::Status Error(const std::string& action) const;
  unsigned Port() const;

  std::string host_;
  Cancelled cancelled_;
  std::unique_ptr<SshSession> jump_;
  std::unique_ptr<SshTunnel> tunnel_;
  ssh_session_struct* session_ = nullptr;
};

}  // namespace bench
