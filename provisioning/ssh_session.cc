#include "provisioning/ssh_session.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/numbers.h>
#include <libssh/libssh.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/stopwatch.h"
#include "base/text.h"
#include "provisioning/ssh_tunnel.h"

namespace bench {
namespace {

constexpr long kTimeoutSeconds = 30;
// apt may work, or wait for its lock, for minutes without a word.
constexpr double kLongestSilenceSeconds = 1800;
constexpr size_t kKeptOutputBytes = 8192;

// libssh puts these into a ProxyCommand, so they must mean nothing to a shell.
bool IsPlain(const std::string& word, std::string_view also) {
  return IsMadeOf(word, also) && word[0] != '-';
}

// Gives the number of bytes, or less than 0 on an error.
int ReadInto(std::string& text, ssh_channel channel, bool is_error, int milliseconds) {
  std::array<char, 4096> buffer{};
  const int size = ssh_channel_read_timeout(channel, buffer.data(), buffer.size(), is_error ? 1 : 0,
                                            milliseconds);
  if (size > 0) text.append(buffer.data(), size);
  if (text.size() > kKeptOutputBytes) text.erase(0, text.size() - kKeptOutputBytes);
  return size == SSH_AGAIN ? 0 : size;
}

}  // namespace

std::optional<SshTarget> SshTarget::Parse(const std::string& text) {
  constexpr unsigned kLastPort = 65535;
  const size_t at = text.find('@');
  SshTarget target{.host = text.substr(at + 1)};
  if (at != std::string::npos) {
    target.user = text.substr(0, at);
    if (!IsPlain(target.user, "._-")) return std::nullopt;
  }
  std::string& host = target.host;
  if (const size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    if (!absl::SimpleAtoi(host.substr(colon + 1), &target.port) || target.port == 0 ||
        target.port > kLastPort) {
      return std::nullopt;
    }
    host.resize(colon);
  }
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets) host = host.substr(1, host.size() - 2);
  if (!IsPlain(host, in_brackets ? ".:" : "._-")) return std::nullopt;
  return target;
}

SshSession::~SshSession() {
  ssh_disconnect(session_);
  ssh_free(session_);
}

absl::Status SshSession::Error(const std::string& action) const {
  return Failure("cannot {} {}: {}", action, host_, PrintableLine(ssh_get_error(session_)));
}

unsigned SshSession::Port() const {
  unsigned port = 0;
  ssh_options_get_port(session_, &port);
  return port;
}

absl::Status SshSession::Configure(const SshTarget& target) {
  const auto set = [&](ssh_options_e option, const std::string& value) {
    return value.empty() || ssh_options_set(session_, option, value.c_str()) == SSH_OK;
  };
  // With `StrictHostKeyChecking no` in the user's settings, libssh would call any key known.
  const int strict = 1;
  // The user's files first, so that what was typed beats them.
  const bool is_set =
      set(SSH_OPTIONS_HOST, target.host) && ssh_options_parse_config(session_, nullptr) == SSH_OK &&
      set(SSH_OPTIONS_USER, target.user) &&
      set(SSH_OPTIONS_PORT_STR, target.port == 0 ? "" : std::to_string(target.port)) &&
      set(SSH_OPTIONS_ADD_IDENTITY, target.identity) &&
      set(SSH_OPTIONS_KNOWNHOSTS, target.known_hosts) &&
      ssh_options_set(session_, SSH_OPTIONS_STRICTHOSTKEYCHECK, &strict) == SSH_OK &&
      ssh_options_set(session_, SSH_OPTIONS_TIMEOUT, &kTimeoutSeconds) == SSH_OK;
  return is_set ? absl::OkStatus() : Error("read the SSH settings for");
}

absl::Status SshSession::CheckHostKey() {
  switch (ssh_session_is_known_server(session_)) {
    case SSH_KNOWN_HOSTS_OK:
      return absl::OkStatus();
    case SSH_KNOWN_HOSTS_CHANGED:
    case SSH_KNOWN_HOSTS_OTHER:
      return Failure(
          "the host key of {} is not the one in known_hosts. If the machine was set up anew, "
          "replace its line there. If not, another machine may be posing as it.",
          host_);
    case SSH_KNOWN_HOSTS_ERROR:
      return Error("check the host key of");
    default:
      return Failure(
          "the host key of {0} is not in known_hosts. Log in once with `ssh -p {1} {0}`, and "
          "compare the fingerprint with that on the machine's console.",
          host_, Port());
  }
}

absl::StatusOr<std::unique_ptr<SshSession>> SshSession::Open(const SshTarget& target,
                                                             const std::optional<SshTarget>& jump,
                                                             const Cancelled& cancelled) {
  if (!target.identity.empty()) RETURN_IF_ERROR(ReadFile(target.identity, kMiB).status());
  std::unique_ptr<SshSession> ssh(new SshSession());
  ssh->host_ = target.host;
  ssh->cancelled_ = cancelled;
  ssh->session_ = ssh_new();
  RETURN_IF_ERROR(ssh->Configure(target));
  if (jump) {
    ASSIGN_OR_RETURN(ssh->jump_, Open(*jump, std::nullopt, cancelled));
    char* real_name = nullptr;  // The settings may say that the host's name is an alias.
    const absl::Cleanup free_name = [&] { ssh_string_free_char(real_name); };
    ssh_options_get(ssh->session_, SSH_OPTIONS_HOST, &real_name);
    ASSIGN_OR_RETURN(ssh->tunnel_, SshTunnel::Open(ssh->jump_->session_, real_name, ssh->Port()));
    const socket_t socket = ssh->tunnel_->ReleaseNearEnd();
    ssh_options_set(ssh->session_, SSH_OPTIONS_FD, &socket);
  }
  if (ssh_connect(ssh->session_) != SSH_OK) return ssh->Error("connect to");
  RETURN_IF_ERROR(ssh->CheckHostKey());
  if (ssh_userauth_publickey_auto(ssh->session_, nullptr, nullptr) != SSH_AUTH_SUCCESS) {
    return Failure(
        "{} accepts none of your SSH keys. Name the user as USER@{}, or pass --identity.",
        target.host, target.host);
  }
  return ssh;
}

absl::StatusOr<Completed> SshSession::Run(const std::string& command, std::string_view input) {
  constexpr size_t kPieceBytes = 32768;
  constexpr int kPollMilliseconds = 100;
  const OwnedChannel owned(ssh_channel_new(session_));
  ssh_channel channel = owned.get();
  if (channel == nullptr || ssh_channel_open_session(channel) != SSH_OK ||
      ssh_channel_request_exec(channel, command.c_str()) != SSH_OK) {
    return Error("run a command on");
  }
  // A command that stops reading has failed, and its own words say why.
  for (int sent = 1; !input.empty() && sent > 0; input.remove_prefix(std::max(sent, 0))) {
    if (cancelled_ && cancelled_()) return Interrupted();
    sent = ssh_channel_write(channel, input.data(), std::min(input.size(), kPieceBytes));
  }
  ssh_channel_send_eof(channel);

  Completed done;
  for (Stopwatch silence; ssh_channel_is_eof(channel) == 0;) {
    if (cancelled_ && cancelled_()) return Interrupted();
    const int errors = ReadInto(done.errors, channel, true, 0);
    const int output = ReadInto(done.output, channel, false, errors > 0 ? 0 : kPollMilliseconds);
    if (errors > 0 || output > 0) {
      silence = {};
    } else if (ssh_channel_is_open(channel) == 0 || errors < 0 || output < 0) {
      break;
    } else if (silence.Seconds() > kLongestSilenceSeconds) {
      return Failure("{} has been silent for {:g} s. Try again.", host_, kLongestSilenceSeconds);
    }
  }
  // Debian 12's libssh lacks this function's successor.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const int status = ssh_channel_get_exit_status(channel);
#pragma GCC diagnostic pop
  if (status < 0 || (status == 0 && !input.empty())) return Error("finish a command on");
  done.wait_status = W_EXITCODE(status, 0);
  return done;
}

}  // namespace bench
