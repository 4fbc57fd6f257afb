#pragma once

#include <netinet/in.h>

#include <optional>

namespace bench::launcher {

// The socket on the sandbox's loopback at which the agent's proxy for an object store answers.
class ProxyListener {
 public:
  // Sends it to the agent, and names it in the variables. Nothing if that fails.
  static std::optional<ProxyListener> HandOver();

  // Returns once the proxy counts and delays requests from zero, or has stopped that.
  void SwitchMeter(bool on) const;

 private:
  explicit ProxyListener(const sockaddr_in& address) : address_(address) {}

  sockaddr_in address_;
};

}  // namespace bench::launcher
