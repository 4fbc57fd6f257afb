// OpenSSL's objects, owned. Not for other headers, which would grow heavy.
#pragma once

#include <openssl/x509.h>

#include <memory>

#include "base/status.h"

namespace bench {

template <auto Free>
struct Freeing {
  void operator()(auto* object) const { Free(object); }
};
template <typename Object, auto Free>
using Owned = std::unique_ptr<Object, Freeing<Free>>;
using Bio = Owned<BIO, BIO_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using X509Pointer = Owned<X509, X509_free>;

// Takes the latest off OpenSSL's queue.
absl::Status OpensslError();
// What `write` puts out, if it returns 1.
absl::StatusOr<std::string> Written(const std::function<int(BIO*)>& write);
absl::StatusOr<X509Pointer> ReadX509(const std::string& pem);
absl::StatusOr<Key> ReadKey(const std::string& pem);

}  // namespace bench
