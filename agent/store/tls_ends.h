// What a proxy needs to end a sandbox's TLS, and to open its own to the store.
#pragma once

#include <memory>

#include "base/files.h"
#include "base/http_client.h"

namespace boost::asio::ssl {
class context;
}

namespace bench {

struct TlsEnds {
  // Writes to `authority_file` the certificate that a client must trust. That authority has signed
  // for this store's host alone, and its key is not kept.
  static absl::StatusOr<TlsEnds> Create(const Origin& store, bool verifies_store,
                                        const fs::path& authority_file);

  std::shared_ptr<boost::asio::ssl::context> as_store;
  std::shared_ptr<boost::asio::ssl::context> as_client;  // Trusts what this machine does.
};

}  // namespace bench
