#include "backup/sealed_folder.h"

#include <absl/strings/escaping.h>
#include <openssl/pem.h>
// After that one, by OpenSSL's wish.
#include <openssl/cms.h>
#include <openssl/err.h>

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "security/pki/openssl_objects.h"

namespace bench {
namespace {

using Envelope = Owned<CMS_ContentInfo, CMS_ContentInfo_free>;

constexpr int kSealVersion = 1;
// A backup sends it as one message, and base64 adds a third.
constexpr size_t kMaxSealedBytes = 2 * kMiB;
constexpr int kKeyDerivationRounds = 1'300'000;

Bio BioOf(const std::string& bytes) {
  return Bio(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())));
}

absl::StatusOr<std::string> Encrypt(const std::string& plain, const std::string& passphrase) {
  const Envelope envelope(
      CMS_encrypt(nullptr, nullptr, EVP_aes_256_gcm(), CMS_BINARY | CMS_PARTIAL));
  // The envelope frees it.
  auto* password = reinterpret_cast<unsigned char*>(OPENSSL_strdup(passphrase.c_str()));
  const bool is_done =
      CMS_add0_recipient_password(envelope.get(), kKeyDerivationRounds, NID_undef, NID_undef,
                                  password, -1, EVP_aes_256_cbc()) != nullptr &&
      CMS_final(envelope.get(), BioOf(plain).get(), nullptr, CMS_BINARY) == 1;
  return Written([&](BIO* sink) { return is_done ? i2d_CMS_bio(sink, envelope.get()) : 0; });
}

absl::StatusOr<std::string> Decrypt(const std::string& sealed, std::string passphrase) {
  const Envelope envelope(d2i_CMS_bio(BioOf(sealed).get(), nullptr));
  auto* password = reinterpret_cast<unsigned char*>(passphrase.data());
  return Written([&](BIO* sink) {
    if (!envelope || CMS_decrypt_set1_password(envelope.get(), password, -1) != 1) return 0;
    return CMS_decrypt(envelope.get(), nullptr, nullptr, nullptr, sink, CMS_BINARY);
  });
}

}  // namespace

absl::StatusOr<std::string> SealFolder(const fs::path& folder,
                                       const std::vector<fs::path>& left_out,
                                       const std::string& passphrase) {
  nlohmann::json files;
  size_t room = kMaxSealedBytes;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       entry != end && !error; entry.increment(error)) {
    const fs::path& path = entry->path();
    const auto covers = [&](const fs::path& start) {
      // SQLite's files go on after the database's name, as in bench.db-wal.
      return path == start || path.string().starts_with(start.string() + "-");
    };
    if (std::ranges::any_of(left_out, covers)) {
      entry.disable_recursion_pending();
    } else if (std::error_code dangles; entry->is_regular_file(dangles)) {
      const absl::StatusOr<std::string> content = ReadFile(path, room);
      if (!content.ok()) {
        return Failure(
            "a backup takes up to 2 MiB of settings from {}, and failed at this: {}. Move "
            "away what is no setting.",
            folder.string(), Message(content.status()));
      }
      room -= content->size();
      files[path.lexically_relative(folder)] = absl::Base64Escape(*content);
    }
  }
  if (error) return Failure("cannot read {}: {}", folder.string(), error.message());
  return Encrypt(nlohmann::json{{"version", kSealVersion}, {"files", files}}.dump(), passphrase);
}

absl::Status UnsealFolder(const std::string& sealed, const std::string& passphrase,
                          const fs::path& folder) {
  const absl::StatusOr<std::string> plain = Decrypt(sealed, passphrase);
  if (!plain.ok())
    return BadInput("the passphrase does not open the backup. Give the one that it was made with.");
  const nlohmann::json content = ParseJson(*plain).value_or(nlohmann::json());
  if (NumberAt(content, "version") != kSealVersion)
    return BadInput("the backup is from a newer release. Upgrade Delta Bench.");
  for (const auto& [name, encoded] : Member(content, "files").items()) {
    ASSIGN_OR_RETURN(const fs::path path, PathWithin(folder, name));
    std::string bytes;
    if (!encoded.is_string() || !absl::Base64Unescape(encoded.get<std::string>(), &bytes))
      return BadInput("the backup's copy of {} is damaged.", Quote(name));
    RETURN_IF_ERROR(WriteFile(path, bytes, Readers::kOwner));
  }
  return absl::OkStatus();
}

}  // namespace bench
