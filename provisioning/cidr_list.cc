#include "provisioning/cidr_list.h"

#include <absl/numeric/int128.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace bench {
namespace {

constexpr size_t kMaxEntries = 1000;

// An IPv4 address takes the top bits, so that a prefix means the same in both families.
struct Network {
  bool is_v6 = false;
  absl::uint128 first;
  int prefix = 0;

  absl::uint128 Mask() const { return prefix == 0 ? 0 : absl::Uint128Max() << (128 - prefix); }
  bool Holds(const Network& other) const {
    return is_v6 == other.is_v6 && prefix <= other.prefix && (other.first & Mask()) == first;
  }
  Network Parent() const {
    Network parent{is_v6, first, prefix - 1};
    parent.first &= parent.Mask();
    return parent;
  }
  int WidestPrefix() const { return is_v6 ? 32 : 16; }

  std::string Text() const {
    std::array<unsigned char, 16> bytes{};
    for (int i = 0; i < 16; ++i) bytes[i] = static_cast<unsigned char>(first >> (120 - 8 * i));
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(is_v6 ? AF_INET6 : AF_INET, bytes.data(), text.data(), text.size());
    return fmt::format("{}/{}", text.data(), prefix);
  }
};

std::optional<Network> Parse(const std::string& entry) {
  const size_t slash = entry.find('/');
  Network network{.is_v6 = entry.find(':') != std::string::npos};
  const int bits = network.prefix = network.is_v6 ? 128 : 32;
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(network.is_v6 ? AF_INET6 : AF_INET, entry.substr(0, slash).c_str(), bytes.data()) !=
      1)
    return std::nullopt;
  if (slash != std::string::npos && !absl::SimpleAtoi(entry.substr(slash + 1), &network.prefix))
    return std::nullopt;
  if (network.prefix < 0 || network.prefix > bits) return std::nullopt;
  for (const unsigned char byte : bytes) network.first = network.first << 8 | byte;
  return network;
}

bool IsPrivate(const Network& network) {
  if (network.is_v6) return !Parse("2000::/3")->Holds(network);
  return std::ranges::any_of(
      std::array{"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
                 "172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/3"},
      [&](const char* range) { return Parse(range)->Holds(network); });
}

absl::Status TooWide(const std::string& what) {
  return Failure(
      "{} too wide: the limit is an IPv4 /16 and an IPv6 /32 in all. List only the addresses of "
      "your operators and CI.",
      what);
}

absl::StatusOr<Network> Read(const std::string& entry) {
  const std::optional<Network> network = Parse(entry);
  if (!network)
    return BadInput("{} is not a network. Write it as 203.0.113.0/24 or 2001:db8::/48.",
                    Quote(entry));
  if (network->prefix < network->WidestPrefix()) return TooWide(Quote(entry) + " is");
  if (const Network whole{network->is_v6, network->first & network->Mask(), network->prefix};
      whole.first != network->first) {
    return BadInput("{} is an address and a network at once. Write {}, or the address alone.",
                    Quote(entry), whole.Text());
  }
  if (IsPrivate(*network))
    return Failure("{} is private or reserved, so Vultr never sees it. Give the public address.",
                   Quote(entry));
  return *network;
}

std::vector<Network> Merge(std::vector<Network> networks) {
  std::ranges::sort(networks, {}, [](const Network& one) {
    return std::tuple(one.is_v6, one.first, one.prefix);
  });
  std::vector<Network> merged;
  for (Network network : networks) {
    if (!merged.empty() && merged.back().Holds(network)) continue;
    for (; !merged.empty() && merged.back().prefix == network.prefix &&
           merged.back().Parent().Holds(network);
         merged.pop_back()) {
      network = network.Parent();
    }
    merged.push_back(network);
  }
  return merged;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> MergeAllowedNetworks(
    const std::vector<std::string>& entries) {
  if (entries.size() > kMaxEntries)
    return BadInput("it has more than the limit of {} entries.", kMaxEntries);
  std::vector<Network> networks;
  for (const std::string& entry : entries) {
    ASSIGN_OR_RETURN(networks.emplace_back(), Read(entry));
  }
  std::vector<std::string> texts;
  std::array<absl::uint128, 2> sizes{};
  for (const Network& network : Merge(networks)) {
    absl::uint128& size = sizes[network.is_v6 ? 1 : 0] += ~network.Mask() + 1;
    if (size > absl::uint128(1) << (128 - network.WidestPrefix()))
      return TooWide("together, the networks are");
    texts.push_back(network.Text());
  }
  return texts;
}

}  // namespace bench
