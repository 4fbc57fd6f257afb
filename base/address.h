#pragma once

#include <string>

#include "base/command_line.h"

namespace bench {

// HOST:PORT, with an IPv6 host in brackets.
struct Address {
  static absl::StatusOr<Address> Read(const Arguments& arguments, const Option& option);

  std::string Text() const;
  // Whether it stands for all of this machine's addresses.
  bool IsWildcard() const { return host == "0.0.0.0" || host == "::"; }

  std::string host;  // Without brackets.
  int port = 0;
};

}  // namespace bench
