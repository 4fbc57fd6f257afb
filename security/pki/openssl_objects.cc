#include "security/pki/openssl_objects.h"

#include <openssl/err.h>
#include <openssl/pem.h>

namespace bench {
namespace {

Bio Source(const std::string& pem) {
  return Bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

// Without it, OpenSSL would ask the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

}  // namespace

absl::StatusOr<X509Pointer> ReadX509(const std::string& pem) {
  X509Pointer read(PEM_read_bio_X509(Source(pem).get(), nullptr, NoPassphrase, nullptr));
  ERR_clear_error();
  if (!read) return BadInput("the certificate is not one in PEM form");
  return read;
}

absl::StatusOr<Key> ReadKey(const std::string& pem) {
  Key read(PEM_read_bio_PrivateKey(Source(pem).get(), nullptr, NoPassphrase, nullptr));
  ERR_clear_error();
  if (!read) return BadInput("the key is not an unencrypted one in PEM form");
  return read;
}

}  // namespace bench
