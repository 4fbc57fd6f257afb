#include "base/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

namespace bench {

absl::StatusOr<Address> Address::Read(const Arguments& arguments, const Option& option) {
  constexpr int kLastPort = 65535;
  const std::string text = arguments.Text(option);
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  const bool in_brackets = address.host.starts_with('[') && address.host.ends_with(']');
  if (in_brackets) address.host = address.host.substr(1, address.host.size() - 2);
  const auto fits_host = [&](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || (in_brackets && c == ':');
  };
  if (colon != std::string::npos && absl::SimpleAtoi(text.substr(colon + 1), &address.port) &&
      address.port > 0 && address.port <= kLastPort && !address.host.empty() &&
      std::ranges::all_of(address.host, fits_host)) {
    return address;
  }
  return arguments.Refuse(option, "HOST:PORT, such as 10.0.0.1:7443 or [::1]:7443");
}

std::string Address::Text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace bench
