#include "security/preflight/addresses.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>

namespace bench {
namespace {

bool IsPublic(const char* text) { return IsPublicIpv4(ntohl(inet_addr(text))); }

TEST(Addresses, TheEdgesOfTheReservedRangesAreRight) {
  for (const char* text :
       {"0.1.2.3", "10.255.255.255", "100.64.0.0", "100.127.255.255", "127.0.0.1", "169.254.0.1",
        "172.16.0.0", "172.31.255.255", "192.0.0.8", "192.0.2.1", "192.168.255.255", "198.18.0.1",
        "198.19.255.255", "198.51.100.1", "203.0.113.255", "224.0.0.1", "255.0.0.1"}) {
    EXPECT_FALSE(IsPublic(text)) << text;
  }
  for (const char* text :
       {"1.0.0.0", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0",
        "192.0.3.0", "198.17.255.255", "198.20.0.0", "223.1.1.1"}) {
    EXPECT_TRUE(IsPublic(text)) << text;
  }
}

}  // namespace
}  // namespace bench
