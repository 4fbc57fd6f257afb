#include "base/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <fstream>
#include <memory>
#include <random>

namespace bench {
namespace {

std::string Hex(const std::array<unsigned char, SHA256_DIGEST_LENGTH>& digest) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return Hex(digest);
}

absl::StatusOr<std::string> Sha256OfFile(const fs::path& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), EVP_sha256());
  std::ifstream file(path, std::ios::binary);
  std::array<char, 65536> buffer;
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    EVP_DigestUpdate(hash.get(), buffer.data(), file.gcount());
  }
  if (!file.eof()) return SystemError("read " + path.string());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return Hex(digest);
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
