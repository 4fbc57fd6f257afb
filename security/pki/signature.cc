#include "security/pki/signature.h"

#include <openssl/err.h>

#include "security/pki/openssl_objects.h"

namespace bench {
namespace {

using Context = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

const unsigned char* Bytes(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

absl::StatusOr<std::string> Sign(const std::string& key, const std::string& text) {
  ASSIGN_OR_RETURN(const Key read, ReadKey(key));
  const Context context(EVP_MD_CTX_new());
  size_t size = EVP_PKEY_get_size(read.get());
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, read.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     Bytes(text), text.size()) != 1) {
    ERR_clear_error();
    return Failure("OpenSSL cannot sign with the runner's key");
  }
  signature.resize(size);
  return signature;
}

absl::StatusOr<Identity> CheckSignature(const std::string& text, const std::string& signature,
                                        const std::string& certificate,
                                        const std::string& authority) {
  ASSIGN_OR_RETURN(const X509Pointer signer, ReadX509(certificate));
  ASSIGN_OR_RETURN(const X509Pointer issuer, ReadX509(authority));
  const Context context(EVP_MD_CTX_new());
  const bool is_issued = X509_verify(signer.get(), X509_get0_pubkey(issuer.get())) == 1;
  const bool is_signed = is_issued &&
                         EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr,
                                              X509_get0_pubkey(signer.get())) == 1 &&
                         EVP_DigestVerify(context.get(), Bytes(signature), signature.size(),
                                          Bytes(text), text.size()) == 1;
  ERR_clear_error();
  if (!is_issued) {
    return Failure(
        "the signer's certificate is not from this CA (a job that was restored from a backup needs "
        "the old one, as --ca FILE)");
  }
  if (!is_signed) return Failure("what is stored is not what was signed");
  ASSIGN_OR_RETURN(const Certificate parsed, Certificate::Parse(certificate));
  return parsed.identity;
}

absl::StatusOr<KeyPair> LocalSigner::Open(absl::Time now) const {
  constexpr absl::Duration kLifetime = absl::Hours(24 * 3650);
  const fs::path certificate_file = folder_ / "runner.crt";
  const fs::path key_file = folder_ / "runner.key";
  KeyPair pair;
  if (Exists(key_file)) {
    ASSIGN_OR_RETURN(pair.certificate, ReadFile(certificate_file, kMiB));
    ASSIGN_OR_RETURN(pair.key, ReadFile(key_file, kMiB));
    return pair;
  }
  // The CA's key is not kept, so it vouches for this one runner alone.
  ASSIGN_OR_RETURN(const KeyPair authority,
                   Issue({{Role::kAuthority, "local", now}, kLifetime}, nullptr));
  ASSIGN_OR_RETURN(pair, Issue({{Role::kRunner, kName, now}, kLifetime}, &authority));
  RETURN_IF_ERROR(WriteFile(AuthorityFile(), authority.certificate));
  RETURN_IF_ERROR(WriteFile(certificate_file, pair.certificate));
  RETURN_IF_ERROR(WriteFile(key_file, pair.key, Readers::kOwner));
  return pair;
}

}  // namespace bench
