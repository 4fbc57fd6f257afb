#include "base/address.h"

#include <absl/strings/numbers.h>

#include "base/text.h"

namespace bench {

absl::StatusOr<Address> Address::Read(const Arguments& arguments, const Option& option) {
  constexpr int kLastPort = 65535;
  const std::string text = arguments.Text(option);
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  const bool in_brackets = address.host.starts_with('[') && address.host.ends_with(']');
  if (in_brackets) address.host = address.host.substr(1, address.host.size() - 2);
  if (colon != std::string::npos && absl::SimpleAtoi(text.substr(colon + 1), &address.port) &&
      address.port > 0 && address.port <= kLastPort &&
      IsMadeOf(address.host, in_brackets ? ".-_:" : ".-_")) {
    return address;
  }
  return arguments.Refuse(option, "HOST:PORT, such as 10.0.0.1:7443 or [::1]:7443");
}

std::string Address::Text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace bench
