#include "base/digest.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <random>

namespace bench {

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string ContentKey(const std::vector<std::string>& parts) {
  std::string joined;
  for (const std::string& part : parts) joined += fmt::format("{}:{}", part.size(), part);
  return Sha256(joined).substr(0, 32);
}

std::string RandomKey() {
  std::random_device random;
  std::vector<std::string> parts(4);
  for (std::string& part : parts) part = std::to_string(random());
  return ContentKey(parts);
}

}  // namespace bench
