#include "security/preflight/addresses.h"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"

namespace bench {
namespace {

struct Range {
  uint32_t first, second, third;
  int bits;

  bool Holds(uint32_t address) const {
    return ((first << 24 | second << 16 | third << 8) ^ address) >> (32 - bits) == 0;
  }
};

// IANA's special-purpose ranges that are not globally reachable, and multicast.
constexpr std::array<Range, 14> kNotPublic = {{{0, 0, 0, 8},
                                               {10, 0, 0, 8},
                                               {100, 64, 0, 10},
                                               {127, 0, 0, 8},
                                               {169, 254, 0, 16},
                                               {172, 16, 0, 12},
                                               {192, 0, 0, 24},
                                               {192, 0, 2, 24},
                                               {192, 168, 0, 16},
                                               {198, 18, 0, 15},
                                               {198, 51, 100, 24},
                                               {203, 0, 113, 24},
                                               {224, 0, 0, 4},
                                               {240, 0, 0, 4}}};

}  // namespace

bool IsPublicIpv4(uint32_t address) {
  return std::ranges::none_of(kNotPublic, [&](const Range& range) { return range.Holds(address); });
}

absl::StatusOr<std::vector<std::string>> FindPublicIpv4() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return SystemError("ask netlink for the addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owned(first, freeifaddrs);
  std::vector<std::string> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    const in_addr address = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr;
    if (!IsPublicIpv4(ntohl(address.s_addr))) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    inet_ntop(AF_INET, &address, text.data(), text.size());
    found.push_back(fmt::format("{} on {}", text.data(), PrintableLine(entry->ifa_name)));
  }
  return found;
}

}  // namespace bench
