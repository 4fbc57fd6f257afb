#include "base/address.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "base/text.h"

namespace bench {

std::optional<Address> Address::Parse(const std::string& text) {
  constexpr int kLastPort = 65535;
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  const bool in_brackets = address.host.starts_with('[') && address.host.ends_with(']');
  if (in_brackets) address.host = address.host.substr(1, address.host.size() - 2);
  if (colon != std::string::npos && absl::SimpleAtoi(text.substr(colon + 1), &address.port) &&
      address.port > 0 && address.port <= kLastPort &&
      IsMadeOf(address.host, in_brackets ? ".-_:" : ".-_")) {
    return address;
  }
  return std::nullopt;
}

std::string Address::Text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace bench
