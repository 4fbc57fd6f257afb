#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/address.h"

namespace bench {

struct HttpReply {
  unsigned status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

// Answers GET and HEAD, on one thread of its own, so a handler must not wait for anything.
class HttpServer {
 public:
  using Routes = std::map<std::string, std::function<HttpReply()>>;  // By path.

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address, Routes routes);
  virtual ~HttpServer() = default;
};

}  // namespace bench
