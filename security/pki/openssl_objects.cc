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

absl::Status OpensslError() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return Failure("OpenSSL failed: {}", reason == nullptr ? "it gives no reason" : reason);
}

absl::StatusOr<std::string> Written(const std::function<int(BIO*)>& write) {
  const Bio sink(BIO_new(BIO_s_mem()));
  if (write(sink.get()) != 1) return OpensslError();
  char* data = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &data);
  return std::string(data, size);
}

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
