#pragma once

#include <optional>
#include <string>

namespace bench {

// HOST:PORT, with an IPv6 host in brackets.
struct Address {
  static std::optional<Address> Parse(const std::string& text);

  std::string Text() const;
  // Whether it stands for all of this machine's addresses.
  bool IsWildcard() const { return host == "0.0.0.0" || host == "::"; }

  std::string host;  // Without brackets.
  int port = 0;
};

}  // namespace bench
